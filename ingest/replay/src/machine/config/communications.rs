//! The "communications fine tuning" file, which gives each collective its model.

use std::path::Path;

use poplake_model::{Error, Result, input};

use super::fault::Fault;
use super::fields::invalid;
use crate::machine::collectives::{CollectiveModel, CollectiveModels, Fan, Size, Steps};

pub fn read(path: &Path, models: &mut CollectiveModels) -> Result<()> {
    for (number, line) in (1..).zip(input::read_text(path)?.lines()) {
        read_line(line, models).map_err(|fault| Error::at_line(path, number, fault))?;
    }
    Ok(())
}

fn read_line(line: &str, models: &mut CollectiveModels) -> Result<(), Fault> {
    let content = line.split(['#', '/']).next().unwrap_or_default().to_uppercase().replace(':', " ");
    match content.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["POLICY", "FIFO"] | ["MACHINE", "POLICY", _, "FIFO"] => Ok(()),
        ["POLICY", policy] | ["MACHINE", "POLICY", _, policy] => {
            Err(Fault::not_modelled(format!("the communication policy {policy}, only FIFO")))
        }
        // These concern only traffic between machines, or other policies.
        ["EXTERNAL", "GLOBALOP", ..] | ["FLIGHT", "TIME", ..] | ["QUANTUM", "SIZE", ..] => Ok(()),
        ["MACHINE", "GLOBALOP", "0", number, in_steps, in_size, out_steps, out_size]
        | [number, in_steps, in_size, out_steps, out_size, _] => {
            let model = number.parse().ok().and_then(|number| models.numbered(number));
            let model = model.ok_or_else(|| invalid("the collective", "a number from 0 to 15", number))?;
            *model = CollectiveModel { fan_in: fan(in_steps, in_size)?, fan_out: fan(out_steps, out_size)? };
            Ok(())
        }
        _ => Err(Fault::Syntax {
            expected: "a line such as \"Machine globalop: 0 11 LOG MAX 0 MAX\"",
            found: format!("{:?}", line.trim()),
        }),
    }
}

fn fan(steps: &str, size: &str) -> Result<Fan, Fault> {
    let steps = match steps {
        "0" => Steps::None,
        "CTE" => Steps::One,
        "LIN" => Steps::Linear,
        "LOG" => Steps::Tree,
        _ => return Err(invalid("a collective's model", "0, CTE, LIN or LOG", steps)),
    };
    let size = match size {
        "MIN" => Size::Smaller,
        "MAX" => Size::Larger,
        "MEAN" => Size::Mean,
        "2MAX" => Size::TwiceLarger,
        "S+R" => Size::Sum,
        _ => return Err(invalid("a collective's size", "MIN, MAX, MEAN, 2MAX or S+R", size)),
    };
    Ok(Fan { steps, size })
}
