mod ideal;
mod invariants;
mod remedies;
mod sketch;
