//! `TRACE.clocktalk.aggregated.txt`: a row for each rank, and statistics below.

use poplake_results::legacy::{OverRanks, RankProfile};

pub fn profile(profile: &RankProfile) -> String {
    let table = Table::new(profile);
    let mut text = table.line("rank", |column| column.heading.to_owned());
    for rank in 0..table.ranks {
        text += &table.line(&rank.to_string(), |column| format!("{:.1$}", column.figure.values[rank], column.decimals));
    }
    text += "\n";
    text += &table.line("", |column| column.heading.to_owned());
    text += &table.statistic("Tot", |figure| figure.total);
    text += &table.statistic("Avg", |figure| figure.mean);
    text += &table.statistic("Max", |figure| figure.largest);
    text += &table.statistic("Min", |figure| figure.least);
    text + &table.line("LB", |column| balance(column.figure))
}

struct Table<'a> {
    ranks: usize,
    columns: [Column<'a>; 11],
}

struct Column<'a> {
    heading: &'static str,
    figure: &'a OverRanks,
    /// In the rows of single ranks.
    decimals: usize,
}

impl<'a> Table<'a> {
    fn new(profile: &'a RankProfile) -> Self {
        let time = |heading, figure| Column { heading, figure, decimals: 2 };
        let count = |heading, figure| Column { heading, figure, decimals: 0 };
        let columns = [
            time("Outside-MPI", &profile.outside_mpi_us),
            time("MPI", &profile.mpi_us),
            time("Useful", &profile.useful_us),
            time("Flush", &profile.flush_us),
            time("Disabled", &profile.untraced_us),
            time("start", &profile.start_us),
            time("end", &profile.end_us),
            count("nevts", &profile.events),
            count("nsends", &profile.sends),
            count("nrecvs", &profile.receives),
            count("ncolls", &profile.collectives),
        ];
        Self { ranks: profile.useful_us.values.len(), columns }
    }

    fn statistic(&self, name: &str, pick: fn(&OverRanks) -> f64) -> String {
        self.line(name, |column| format!("{:.2}", pick(column.figure)))
    }

    fn line(&self, name: &str, cell: impl Fn(&Column) -> String) -> String {
        let name_width = self.ranks.to_string().len().max("rank".len());
        let cells: String =
            self.columns.iter().map(|column| format!(" {:>1$}", cell(column), column.width())).collect();
        format!("{name:>name_width$}{cells}\n")
    }
}

impl Column<'_> {
    /// Wide enough for the total with two decimals, unless that has one digit.
    fn width(&self) -> usize {
        let total_width = if self.figure.total > 9.0 { self.figure.total.log10() as usize + 4 } else { 0 };
        self.heading.len().max(total_width)
    }
}

/// ClockTalk prints C's result of dividing 0 by 0.
fn balance(figure: &OverRanks) -> String {
    figure.balance_percent.map_or("-nan%".to_owned(), |percent| format!("{percent:.0}%"))
}
