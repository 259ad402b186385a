//! The tables of metrics, with a column per run.

use poplake_results::{Definition, RunResult, Unit};

use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::grid::Grid;
use crate::html::topics::view_of_group;
use crate::naming::group_title;
use crate::outline::{Family, Node, Outline, distinct};

const IN_SUMMARY: [&str; 4] = ["application", "hybrid", "host", "device"];

pub fn cards<'a>(definitions: &'a [Definition], family: &Family<'a>) -> Vec<Card<'a>> {
    let outline = Outline::of_runs(definitions, &family.runs);
    let grid = |view, title: &str, nodes| Card::new(view, title).grid(Grid { nodes, runs: family.runs.clone() });
    let mut cards = Vec::new();
    for group in outline.groups() {
        let (tree, figures) =
            if group == "io" { io_tree_and_figures(&outline) } else { (outline.tree(group), Vec::new()) };
        let card = grid(view_of_group(group), group_title(group), tree).caption(caption(group, &outline));
        cards.push(Card { featured: IN_SUMMARY.contains(&group), ..card });
        cards.push(grid("io", "I/O figures", figures));
        if group == "hybrid" {
            cards.push(grid("runtime", "MPI, between ranks", subtree(&outline, "mpi_parallel_efficiency")));
            cards.push(grid("runtime", &inner_title(&family.runs), subtree(&outline, "inner_parallel_efficiency")));
        }
    }
    cards
}

/// The efficiencies, and all else.
fn io_tree_and_figures<'a>(outline: &Outline<'a>) -> (Vec<Node<'a>>, Vec<Node<'a>>) {
    let (mut tree, figures): (Vec<_>, Vec<_>) =
        outline.tree("io").into_iter().partition(|node| node.definition.unit == Unit::Efficiency);
    // The tree leads; the efficiencies of single APIs follow it.
    let root = tree.iter().position(|node| node.depth > 0).map_or(0, |child| child.saturating_sub(1));
    tree.rotate_left(root);
    (tree, figures)
}

/// How a tree ties in with the others, where its indentation does not show it.
fn caption(group: &str, outline: &Outline) -> &'static str {
    let has = |metric: &str| outline.definitions().iter().any(|definition| definition.name == metric);
    match group {
        "hybrid" if has("inner_parallel_efficiency") => {
            "Parallel efficiency is the product of the MPI and the inner one."
        }
        "host" if has("mpi_parallel_efficiency") => {
            "Host parallel efficiency is offload times MPI parallel efficiency."
        }
        _ => "",
    }
}

fn subtree<'a>(outline: &Outline<'a>, root: &str) -> Vec<Node<'a>> {
    let mut nodes = outline.tree("hybrid").into_iter().skip_while(|node| node.definition.name != root);
    let Some(root) = nodes.next() else { return Vec::new() };
    let top = root.depth;
    let descendants = nodes.take_while(|node| node.depth > top);
    [root].into_iter().chain(descendants).map(|node| Node { depth: node.depth - top, ..node }).collect()
}

fn inner_title(runs: &[&RunResult]) -> String {
    let inner = distinct(runs.iter().filter_map(|result| result.run.model.strip_prefix("MPI+")));
    if inner.is_empty() { "Inside ranks".into() } else { format!("{}, inside ranks", name(&inner.join(" or "))) }
}
