mod ideal;
mod invariants;
mod machines;
mod predictions;
mod remedies;
mod sketch;
