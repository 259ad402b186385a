//! The records of the main file.

use std::path::{Path, PathBuf};

use poplake_model::{Error, Result, input};

use super::communications;
use super::fault::Fault;
use super::fields::{Fields, invalid};
use super::records::{Record, Records};
use crate::machine::collectives::{CollectiveModels, Steps};
use crate::machine::hardware::{Inside, Links, Machine, Mapping, Node, NodeGroup};

impl Machine {
    /// Reads a Dimemas machine file, and the file of collectives' models that it may name.
    pub fn read(path: &Path) -> Result<Self> {
        let text = input::read_text(path)?;
        let mut records = Records::new(&text);
        let mut draft = Draft::default();
        while let Some(record) = records.next_record().map_err(|fault| Error::at_line(path, records.line(), fault))? {
            draft.add(&record).map_err(|fault| Error::at_line(path, record.line, fault))?;
        }
        let communications_file = draft.communications_file.take();
        let mut machine = draft.finish(path)?;
        if let Some(name) = communications_file {
            communications::read(&locate(&name, path), &mut machine.collectives)?;
        }
        Ok(machine)
    }
}

/// Dimemas looks in the working folder, which is usually the machine file's.
fn locate(name: &Path, machine_file: &Path) -> PathBuf {
    let beside = machine_file.with_file_name(name);
    if beside.exists() { beside } else { name.to_owned() }
}

#[derive(Default)]
struct Draft {
    environment: Option<Environment>,
    node_groups: Vec<NodeGroup>,
    mapping: Option<Mapping>,
    communications_file: Option<PathBuf>,
}

struct Environment {
    nodes: u32,
    bytes_per_ns: f64,
    buses: u32,
    steps: Steps,
}

impl Draft {
    fn add(&mut self, record: &Record) -> Result<(), Fault> {
        match record.name.as_str() {
            "wide area network information" => check_single_machine(record)?,
            "environment information" if self.environment.is_some() => return Err(several_machines()),
            "environment information" => self.environment = Some(environment(record)?),
            "node information" => self.node_groups.push(NodeGroup { count: 1, node: single_node(record)? }),
            "multi node information" => self.node_groups.push(node_group(record)?),
            "mapping information" | "predefined mapping information" if self.mapping.is_some() => {
                return Err(Fault::not_modelled("several applications (a second mapping record)"));
            }
            "mapping information" => self.mapping = Some(listed_mapping(record)?),
            "predefined mapping information" => self.mapping = Some(predefined_mapping(record)?),
            "configuration files" => self.communications_file = communications_file(record)?,
            // Dimemas applies these to records that no translated trace has.
            "file system parameters" => {}
            "modules information" => {
                return Err(Fault::not_modelled("\"modules information\"; --faster speeds up a region or phase"));
            }
            "dedicated connection information" | "accelerator node information" => {
                return Err(Fault::not_modelled(format!("\"{}\"", record.name)));
            }
            _ => return Err(Fault::UnknownRecord(record.name.clone())),
        }
        Ok(())
    }

    fn finish(self, path: &Path) -> Result<Machine> {
        let lacks = |record: &str| Error::input(path, format!("the machine file has no \"{record}\" record"));
        let environment = self.environment.ok_or_else(|| lacks("environment information"))?;
        let machine = Machine {
            node_groups: self.node_groups,
            bytes_per_ns: environment.bytes_per_ns,
            buses: environment.buses,
            mapping: self.mapping.ok_or_else(|| lacks("predefined mapping information"))?,
            collectives: CollectiveModels::uniform(environment.steps),
        };
        let (declared, described) = (environment.nodes, machine.node_count());
        if described != u64::from(declared) {
            let cause = format!("\"environment information\" has {declared} nodes, but {described} are described");
            return Err(Error::input(path, cause));
        }
        Ok(machine)
    }
}

fn several_machines() -> Fault {
    Fault::not_modelled("several machines on a wide area network")
}

/// The record's other fields concern only traffic between machines.
fn check_single_machine(record: &Record) -> Result<(), Fault> {
    let mut fields = Fields::of(record, |count| count == 7, "7")?;
    fields.skip(1);
    if fields.positive("the number of machines")? > 1 {
        return Err(several_machines());
    }
    if fields.whole("the number of dedicated connections")? > 0 {
        return Err(Fault::not_modelled("dedicated connections"));
    }
    Ok(())
}

fn check_machine_id(fields: &mut Fields) -> Result<(), Fault> {
    if fields.whole("the machine's id")? == 0 { Ok(()) } else { Err(several_machines()) }
}

fn environment(record: &Record) -> Result<Environment, Fault> {
    let mut fields = Fields::of(record, |count| count == 7, "7")?;
    fields.skip(1);
    check_machine_id(&mut fields)?;
    fields.skip(1);
    Ok(Environment {
        nodes: fields.positive("the number of nodes")?,
        bytes_per_ns: fields.bytes_per_ns("the bandwidth between nodes")?,
        buses: fields.whole("the number of buses")?,
        steps: match fields.text() {
            "1" => Steps::One,
            "2" => Steps::Linear,
            "3" => Steps::Tree,
            other => {
                return Err(invalid("the collectives' model", "1 (constant), 2 (linear) or 3 (logarithmic)", other));
            }
        },
    })
}

fn node_group(record: &Record) -> Result<NodeGroup, Fault> {
    let mut fields = Fields::of(record, |count| count == 14, "14")?;
    check_machine_id(&mut fields)?;
    let count = fields.positive("the number of nodes")?;
    fields.skip(1);
    Ok(NodeGroup { count, node: node(fields)? })
}

/// Some versions put a node's id before its name. Dimemas numbers nodes in the order of their records anyway.
fn single_node(record: &Record) -> Result<Node, Fault> {
    let mut fields = Fields::of(record, |count| matches!(count, 11 | 13 | 14), "13")?;
    check_machine_id(&mut fields)?;
    fields.skip(if record.fields.len() == 13 { 1 } else { 2 });
    if record.fields.len() == 11 { old_node(fields) } else { node(fields) }
}

fn node(mut fields: Fields) -> Result<Node, Fault> {
    Ok(Node {
        processors: fields.positive("the number of processors")?,
        cpu_speed: fields.cpu_speed()?,
        inside: Inside {
            latency_ns: fields.latency_ns("the latency inside a node")?,
            bytes_per_ns: fields.bytes_per_ns("the bandwidth inside a node")?,
            buses: fields.whole("the number of buses inside a node")?,
            links: fields.links("the number of links inside a node")?,
        },
        latency_ns: fields.latency_ns("the latency between nodes")?,
        links: fields.links("the number of links between nodes")?,
    })
}

/// The layout from before nodes had buses and links inside.
fn old_node(mut fields: Fields) -> Result<Node, Fault> {
    let processors = fields.positive("the number of processors")?;
    let links = fields.links("the number of links between nodes")?;
    let inside_latency_ns = fields.latency_ns("the latency inside a node")?;
    let latency_ns = fields.latency_ns("the latency between nodes")?;
    let cpu_speed = fields.cpu_speed()?;
    let bytes_per_ns = fields.bytes_per_ns("the bandwidth inside a node")?;
    let inside = Inside { latency_ns: inside_latency_ns, bytes_per_ns, buses: processors, links: Links::HalfDuplex(1) };
    Ok(Node { processors, cpu_speed, latency_ns, links, inside })
}

/// The list follows the trace's name and its number of tasks, both of which the run replaces.
fn listed_mapping(record: &Record) -> Result<Mapping, Fault> {
    let mut fields = Fields::of(record, |count| count >= 3, "a name, a number and a list")?;
    fields.skip(2);
    let nodes = (0..fields.remaining()).map(|_| fields.whole("a task's node"));
    Ok(Mapping::Listed(nodes.collect::<Result<_, _>>()?))
}

fn predefined_mapping(record: &Record) -> Result<Mapping, Fault> {
    let mut fields = Fields::of(record, |count| count <= 2, "2")?;
    fields.skip(fields.remaining() - 1);
    let text = fields.text();
    let unknown = || invalid("the mapping", "FILL_NODES, INTERLEAVED, or a number and TASKS_PER_NODE", text);
    match text.to_uppercase().split_whitespace().collect::<Vec<_>>()[..] {
        ["FILL_NODES"] => Ok(Mapping::FillNodes),
        ["INTERLEAVED"] => Ok(Mapping::Interleaved),
        [tasks, "TASKS_PER_NODE"] => {
            tasks.parse().ok().filter(|tasks| *tasks > 0).map(Mapping::PerNode).ok_or_else(unknown)
        }
        _ => Err(unknown()),
    }
}

fn communications_file(record: &Record) -> Result<Option<PathBuf>, Fault> {
    let mut fields = Fields::of(record, |count| count == 4, "4")?;
    let [scheduler, file_system, communications, randomness] = std::array::from_fn(|_| fields.text());
    let unmodelled = [
        (scheduler, "scheduling policies"),
        (file_system, "file systems"),
        (randomness, "random latencies, bandwidths and speeds"),
    ];
    match unmodelled.into_iter().find(|(file, _)| !file.is_empty()) {
        Some((file, what)) => Err(Fault::not_modelled(format!("{what} (the file \"{file}\")"))),
        None => Ok((!communications.is_empty()).then(|| communications.into())),
    }
}
