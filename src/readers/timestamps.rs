//! A column of times, however people spell them.
//!
//! `01/02/2024` is read in every order of day, month and year at once. An order is given up at the first date
//! that does not fit it, and if several last to the end and disagree, the column is refused.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::database::{Clock, Times};
use crate::{Error, Result};

/// The names of the orders, as `time_format`.
const ORDERS: [&str; 3] = ["day-first", "month-first", "year-first"];
/// The names of the units of Unix time, as `time_format`, and their nanoseconds.
const UNITS: [(&str, i64); 4] =
    [("unix", 1_000_000_000), ("unix-ms", 1_000_000), ("unix-us", 1_000), ("unix-ns", 1)];

/// Spellings of a date besides ISO 8601. One format holds in any order; several hold in one order each.
const DATES: [&[&str]; 21] = [
    &["%Y/%m/%d"],
    &["%Y-%m-%d"],
    &["%Y.%m.%d"],
    &["%d/%m/%Y", "%m/%d/%Y"],
    &["%d.%m.%Y", "%m.%d.%Y"],
    &["%d-%m-%Y", "%m-%d-%Y"],
    &["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"],
    &["%d.%m.%y", "%m.%d.%y", "%y.%m.%d"],
    &["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
    &["%d %b %Y"],
    &["%d %B %Y"],
    &["%d-%b-%Y"],
    &["%d-%b-%y"],
    &["%d/%b/%Y"],
    &["%b %d, %Y"],
    &["%B %d, %Y"],
    &["%b %d %Y"],
    &["%B %d %Y"],
    &["%a, %d %b %Y"],
    &["%a %b %d %Y"],
    &["%A, %B %d, %Y"],
];
const TIMES_OF_DAY: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// One time, as far as it can be read alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// Nanoseconds since 1970, UTC.
    Instant(i64),
    /// The instant in each order of day, month and year that gives one.
    Orders([Option<i64>; 3]),
}

/// The times of a column so far.
#[derive(Debug, Default)]
pub struct Timestamps {
    /// The user's own formats, or else none.
    formats: Vec<String>,
    /// The nanoseconds that a number counts, if the user said so.
    unit: Option<i64>,
    clock: Option<Clock>,
    ticks: Vec<i64>,
    ruled_out: [bool; 3],
    /// The ticks that depend on the order, while several orders are left.
    undecided: Vec<(usize, [i64; 3])>,
}

impl Timestamps {
    /// `time_format` is an order such as `day-first`, a unit such as `unix-ms`, or a `strptime` format.
    pub fn new(time_format: Option<&str>) -> Result<Self> {
        let mut times = Self::default();
        let Some(format) = time_format else { return Ok(times) };
        if ORDERS.contains(&format) {
            times.ruled_out = ORDERS.map(|order| order != format);
        } else if let Some(&(_, unit)) = UNITS.iter().find(|unit| unit.0 == format) {
            times.unit = Some(unit);
        } else if format.contains('%') {
            // Python's `%z` takes every spelling of an offset.
            times.formats = ["%z", "%:z", "Z"].map(|offset| format.replace("%z", offset)).into();
            times.formats.dedup();
        } else {
            let names = [&ORDERS[..], &UNITS.map(|unit| unit.0)].concat().join(", ");
            return Err(Error::Input(format!(
                "time_format must be like '%d/%m/%Y %H:%M' or one of {names}, not {format:?}"
            )));
        }
        Ok(times)
    }

    /// Makes room for exactly `more` times.
    pub fn reserve(&mut self, more: usize) {
        self.ticks.reserve_exact(more);
    }

    /// Whether numbers are to be read as text, as `20240131` is with `%Y%m%d`.
    pub fn has_format(&self) -> bool {
        !self.formats.is_empty()
    }

    /// Reads one time. `spelling` remembers what fitted last, to try it first.
    pub fn parse(&self, text: &str, spelling: &mut usize) -> Option<Stamp> {
        if self.has_format() {
            return self.formats.iter().find_map(|format| in_format(format, text)).map(Stamp::Instant);
        }
        if *spelling == 0
            && let Some(stamp) = number(text).or_else(|| iso(text).map(Stamp::Instant))
        {
            return Some(stamp);
        }
        let in_spelling = |index: usize| match *DATES.get(index.checked_sub(1)?)? {
            [format] => on_date(format, text).map(Stamp::Instant),
            formats => {
                let in_order =
                    |order: usize| on_date(formats.get(order).filter(|_| !self.ruled_out[order])?, text);
                let ticks = [0, 1, 2].map(in_order);
                ticks.iter().any(Option::is_some).then_some(Stamp::Orders(ticks))
            }
        };
        for index in [*spelling].into_iter().chain(1..=DATES.len()) {
            if let Some(stamp) = in_spelling(index) {
                *spelling = index;
                return Some(stamp);
            }
        }
        iso(text).or_else(|| at_time(EPOCH, text)).map(Stamp::Instant)
    }

    /// Adds a time, unless it does not go with those before it.
    #[inline]
    pub fn push(&mut self, stamp: Stamp) -> Option<()> {
        let (clock, tick) = match (stamp, self.unit, self.clock) {
            (Stamp::Instant(tick), ..) => (Clock::Utc, tick),
            (Stamp::Orders(ticks), ..) => (Clock::Utc, self.narrow(ticks)?),
            (Stamp::Integer(count), Some(unit), _) => (Clock::Utc, count.checked_mul(unit)?),
            (Stamp::Float(count), Some(unit), _) => {
                let part = (count.fract() * unit as f64).round() as i64;
                (Clock::Utc, (count as i64).checked_mul(unit)?.checked_add(part)?)
            }
            (Stamp::Integer(number), None, Some(Clock::Float)) => (Clock::Float, Clock::tick(number as f64)),
            (Stamp::Integer(number), None, _) => (Clock::Integer, number),
            (Stamp::Float(number), None, clock) => {
                if clock == Some(Clock::Integer) {
                    self.ticks.iter_mut().for_each(|tick| *tick = Clock::tick(*tick as f64));
                    self.clock = Some(Clock::Float);
                }
                (Clock::Float, Clock::tick(number))
            }
        };
        (*self.clock.get_or_insert(clock) == clock).then(|| self.ticks.push(tick))
    }

    /// Gives up the orders in which this date does not exist, and returns its tick in one that is left.
    fn narrow(&mut self, ticks: [Option<i64>; 3]) -> Option<i64> {
        self.ruled_out = [0, 1, 2].map(|order| self.ruled_out[order] || ticks[order].is_none());
        let tick = ticks[self.orders().next()?];
        if self.orders().any(|order| ticks[order] != tick) {
            self.undecided.push((self.ticks.len(), ticks.map(Option::unwrap_or_default)));
        }
        tick
    }

    fn orders(&self) -> impl Iterator<Item = usize> + use<> {
        let ruled_out = self.ruled_out;
        (0..3).filter(move |&order| !ruled_out[order])
    }

    /// The order of day, month and year, if the dates have shown it.
    pub fn order(&self) -> Option<&'static str> {
        self.orders().next().filter(|_| self.orders().count() == 1).map(|order| ORDERS[order])
    }

    /// The times, if any came; or the index of a date that can be read in several ways, and what to say of it.
    pub fn finish(mut self) -> std::result::Result<Option<Times>, (usize, String)> {
        let orders: Vec<usize> = self.orders().collect();
        for (index, ticks) in self.undecided {
            if orders.iter().any(|&order| ticks[order] != ticks[orders[0]]) {
                let names: Vec<_> = orders.iter().map(|&order| format!("'{}'", ORDERS[order])).collect();
                let names = names.join(" or ");
                let problem = "the dates can be read in more than one order";
                return Err((index, format!("{problem}; choose {names} with time_format= (--time-format)")));
            }
            self.ticks[index] = ticks[orders[0]];
        }
        Ok(self.clock.map(|clock| Times { clock, ticks: self.ticks }))
    }
}

const EPOCH: Date = Date::constant(1970, 1, 1);

fn number(text: &str) -> Option<Stamp> {
    if let Ok(whole) = text.parse() {
        return Some(Stamp::Integer(whole));
    }
    let number: f64 = match text.split_once(',') {
        // `1,234` may be a thousand times more than it seems.
        Some((whole, part)) if part.len() == 3 && whole.len() <= 3 && whole != "0" => return None,
        Some((whole, part)) => format!("{whole}.{part}").parse().ok()?,
        None => text.parse().ok()?,
    };
    number.is_finite().then_some(Stamp::Float(number))
}

/// Nanoseconds since 1970, UTC.
pub(super) fn instant(date: Date, time: Time, offset: Offset) -> Option<i64> {
    offset.to_timestamp(date.to_datetime(time)).ok()?.as_nanosecond().try_into().ok()
}

/// An ISO 8601 time as an [`instant`]. Without an offset it counts as UTC.
pub(super) fn iso(text: &str) -> Option<i64> {
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    instant(pieces.date(), pieces.time().unwrap_or_default(), offset)
}

fn in_format(format: &str, text: &str) -> Option<i64> {
    let mut parsed = BrokenDownTime::parse(format, text).ok()?;
    if let Some(timestamp) = parsed.timestamp() {
        return timestamp.as_nanosecond().try_into().ok();
    }
    // Without a year, a leap year lets every day exist.
    parsed.set_year(parsed.year().or(Some(1972))).ok()?;
    if parsed.day_of_year().is_none() {
        parsed.set_month(parsed.month().or(Some(1))).ok()?;
        parsed.set_day(parsed.day().or(Some(1))).ok()?;
    }
    let moment = parsed.to_datetime().ok()?;
    instant(moment.date(), moment.time(), parsed.offset().unwrap_or(Offset::UTC))
}

/// A date in this format, and perhaps a time of day.
fn on_date(format: &str, text: &str) -> Option<i64> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let date = parsed.to_date().ok()?;
    match text.get(length..)? {
        "" => instant(date, Time::MIN, Offset::UTC),
        rest => at_time(date, rest.strip_prefix([' ', 'T', ',', ':', '_'])?.trim_start()),
    }
}

/// A time of day, and perhaps an offset.
fn at_time(date: Date, text: &str) -> Option<i64> {
    TIMES_OF_DAY.iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let zone = text.get(length..)?.trim().trim_start_matches("GMT").trim_end_matches("UTC").trim_end();
        let offset = match zone {
            "" | "Z" => Offset::UTC,
            _ => OFFSETS.iter().find_map(|format| BrokenDownTime::parse(format, zone).ok()?.offset())?,
        };
        instant(date, parsed.to_time().ok()?, offset)
    })
}
