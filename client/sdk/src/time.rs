//! Times and durations as people type them.

use std::time::Duration;

use hush_proto::Time;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};

use crate::{Error, Result};

pub(crate) fn now() -> Time {
    std::time::SystemTime::now().into()
}

/// A stamp's time, to the second.
pub fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_second((time.min(Time::MAX).0 / 1000) as i64).expect("the year 9999 is within range")
}

/// A moment in this machine's time zone, for people.
pub fn local(time: Timestamp) -> String {
    // `TimeZone::system` first lists every zone that there is, which takes a tenth of a command's time.
    static ZONE: std::sync::LazyLock<TimeZone> = std::sync::LazyLock::new(|| {
        let file = std::env::var_os("TZ").is_none().then(|| std::fs::read("/etc/localtime").ok()).flatten();
        file.and_then(|bytes| TimeZone::tzif("local", &bytes).ok()).unwrap_or_else(TimeZone::system)
    });
    ZONE.to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// Reads a length of time from now, such as `90s`, `30m`, `24h`, `7d` or `2 weeks`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let span: Option<Span> = text.trim().to_lowercase().parse().ok();
    let duration = span.and_then(|span| span.to_duration(&Timestamp::now().to_zoned_datetime(TimeZone::UTC)).ok());
    duration
        .filter(|duration| duration.is_positive())
        .map(|duration| duration.unsigned_abs())
        .ok_or_else(|| Error::BadDuration(text.into()))
}

/// Reads a moment in the past: an age such as `2h`, or an ISO 8601 date or time. One without an
/// offset is in this machine's time zone.
pub fn parse_since(text: &str) -> Result<Timestamp> {
    let text = text.trim();
    let age = || ZonedDateTime::now().checked_sub(text.to_lowercase().parse::<Span>()?.abs());
    let local = || text.parse::<civil::DateTime>()?.to_zoned_datetime(TimeZone::system());
    text.parse()
        .or_else(|_| age().or_else(|_| local()).map(|zoned| zoned.timestamp()))
        .map_err(|_| Error::BadTime(text.into()))
}

/// Reads a day, year first. Other orders are ambiguous.
pub fn parse_date(text: &str) -> Result<civil::Date> {
    let spelt = text.trim().replace(['/', '.'], "-");
    let year_first = spelt.split('-').next().is_some_and(|year| year.len() >= 4);
    let date = spelt.parse().or_else(|_| civil::Date::strptime("%Y-%m-%d", &spelt));
    Ok(date.ok().filter(|_| year_first).ok_or(hush_board::Invalid::Date(text.into()))?)
}

pub(crate) fn from_timestamp(timestamp: Timestamp) -> Time {
    Time(timestamp.as_millisecond().max(0).unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_need_a_unit_and_a_length() {
        for (typed, seconds) in [("90s", 90), ("24H", 86_400), (" 7d", 604_800), ("2 weeks", 1_209_600)] {
            assert_eq!(parse_duration(typed).unwrap().as_secs(), seconds);
        }
        for typed in ["7", "0d", "-1h", "soon", "99999999999d"] {
            assert!(parse_duration(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn since_takes_ages_and_iso_dates_and_refuses_ambiguous_ones() {
        assert_eq!(parse_since("2027-01-02T10:30:00+01:00").unwrap().to_string(), "2027-01-02T09:30:00Z");
        assert!(parse_since("2027-01-02").unwrap() < parse_since("2027-01-02 09:30").unwrap());
        assert!(parse_since("2d").unwrap() < parse_since("30m ago").unwrap());
        assert!(parse_since("01/02/2027").is_err());
    }
}
