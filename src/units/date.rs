//! Dates, in the spellings whose meaning is certain.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Utc};

const GIT_LOG: &str = "%a %b %e %T %Y %z";
const WITH_ZONE: [&str; 2] = ["%F %T%.f %#z", "%F %R %#z"];
const WITHOUT_ZONE: [&str; 2] = ["%F %T%.f", "%F %R"];
/// A month's name tells it from the day, and those who write dots put the day first.
const YEAR_LAST: [&str; 5] = ["%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y", "%d.%m.%Y"];

/// Without a zone, UTC.
pub fn date(text: &str) -> Result<DateTime<Utc>, String> {
    let text = text.trim();
    with_named_month(text).or_else(|| in_numbers(text)).or_else(|| with_year_last(text)).ok_or_else(|| {
        "expected a date with the year first, as in 2025-03-01, 2025-03-01 12:10 or 2025-03-01T12:10:00Z".to_owned()
    })
}

fn with_named_month(text: &str) -> Option<DateTime<Utc>> {
    let time = DateTime::parse_from_rfc2822(text).or_else(|_| DateTime::parse_from_str(text, GIT_LOG));
    Some(time.ok()?.to_utc())
}

fn with_year_last(text: &str) -> Option<DateTime<Utc>> {
    let day = YEAR_LAST.iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok())?;
    let has_century = day.year() >= 1000;
    has_century.then(|| NaiveDateTime::from(day).and_utc())
}

fn in_numbers(text: &str) -> Option<DateTime<Utc>> {
    let text = plain_spelling(text);
    // 03/04/25 is March to some and April to others.
    if text.find('-') != Some("YYYY".len()) {
        return None;
    }
    if let Some(time) = WITH_ZONE.iter().find_map(|format| DateTime::parse_from_str(&text, format).ok()) {
        return Some(time.to_utc());
    }
    let time = WITHOUT_ZONE.iter().find_map(|format| NaiveDateTime::parse_from_str(&text, format).ok());
    let midnight = text.parse::<NaiveDate>().ok().map(NaiveDateTime::from);
    Some(time.or(midnight)?.and_utc())
}

/// With dashes in the date, a space after it, and no `UTC` at the end.
fn plain_spelling(text: &str) -> String {
    let text = text.to_uppercase();
    let text = text.trim_end_matches("UTC").trim_end();
    let (day, time) = text.split_once(['T', ' ']).unwrap_or((text, ""));
    format!("{} {time}", day.replace(['/', '.'], "-")).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::date;

    #[rstest]
    fn spellings_of_one_instant_agree(
        #[values(
            "2026-12-25T12:10:00Z",
            "2026-12-25 12:10",
            " 2026-12-25t12:10 ",
            "2026/12/25 12:10:00 UTC",
            "2026-12-25 13:10:00 +0100",
            "2026-12-25T13:10+01:00",
            "Fri, 25 Dec 2026 12:10:00 +0000",
            "Fri Dec 25 13:10:00 2026 +0100"
        )]
        text: &str,
    ) {
        assert_eq!(date(text).unwrap().to_rfc3339(), "2026-12-25T12:10:00+00:00");
    }

    #[rstest]
    fn a_certain_day_may_have_its_year_last(
        #[values("4 Mar 2025", "04-mar-2025", "March 4, 2025", "Mar 4 2025", "04.03.2025")] text: &str,
    ) {
        assert_eq!(date(text), date("2025-03-04"));
    }

    #[rstest]
    fn an_ambiguous_date_is_refused(#[values("03/04/2025", "03.04.25", "03-04-25 12:10 +0100")] text: &str) {
        assert!(date(text).unwrap_err().contains("year first"));
    }
}
