//! The timestamps of raw logs, where they can be read without guessing.
//!
//! Unlike a table's cell, a line does not say where its time ends, and most fields that are tried hold none.

use jiff::civil;
use jiff::tz::Offset;

use crate::readers::timestamps::instant;

pub const MONTHS: [&[u8; 3]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];
pub const WEEKDAYS: [&[u8; 3]; 7] = [b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun"];

const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

/// What a line says of its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stamp {
    #[default]
    Unknown,
    /// Nanoseconds since 1970. A time without an offset counts as UTC.
    Dated(i64),
    /// Nanoseconds since the start of a year that syslog does not name.
    Undated(i64),
}

/// The timestamp at the start of the text, and its length.
pub fn parse(text: &[u8]) -> Option<(Stamp, usize)> {
    let forms = [Cursor::year_first, Cursor::day_first, Cursor::month_first, Cursor::time_only];
    forms.into_iter().find_map(|form| {
        let mut cursor = Cursor(text);
        Some((form(&mut cursor)?, text.len() - cursor.0.len()))
    })
}

/// The time in a JSON member: a timestamp, or a count since 1970 whose size tells its unit.
pub fn of_value(text: &str) -> Stamp {
    let mut cursor = Cursor(text.as_bytes());
    let count = text.split('.').next().and_then(|whole| Some((whole.parse::<i64>().ok()?, whole.len())));
    let Some((count, digits @ (10 | 13 | 16 | 19))) = count else {
        return parse(cursor.0).map_or(Stamp::Unknown, |(stamp, _)| stamp);
    };
    cursor.0 = &cursor.0[digits..];
    let unit = 10_i64.pow(19 - digits as u32);
    let fraction = i64::from(cursor.fraction()) * unit / SECOND;
    count.checked_mul(unit).and_then(|whole| whole.checked_add(fraction)).map_or(Stamp::Unknown, Stamp::Dated)
}

struct Cursor<'a>(&'a [u8]);

type Time = (i32, i32, i32, i32);

impl Cursor<'_> {
    /// `2024-03-01T12:00:00.5+01:00` or `2024/03/01 12:00:00,500`
    fn year_first(&mut self) -> Option<Stamp> {
        let year = self.number(4, 4)?;
        let month = self.skip(b"-/.")?.number(1, 2)?;
        let day = self.skip(b"-/.")?.number(1, 2)?;
        let time = self.skip(b"T _-")?.time()?;
        Some(self.zoned((year, month, day), time))
    }

    /// `01/Mar/2024:12:00:00 +0100` or `01-Mar-2024 12:00:00.500`
    fn day_first(&mut self) -> Option<Stamp> {
        let day = self.number(1, 2)?;
        let month = self.skip(b"-/ ")?.name(&MONTHS)?;
        let year = self.skip(b"-/ ")?.number(4, 4)?;
        let time = self.skip(b": ")?.time()?;
        Some(self.zoned((year, month, day), time))
    }

    /// `Mar  1 12:00:00`, `Fri Mar 01 12:00:00 2024` or `Mar 01, 2024 12:00:00 PM`
    fn month_first(&mut self) -> Option<Stamp> {
        self.attempt(|cursor| cursor.name(&WEEKDAYS).and(cursor.skip(b" ")).map(drop));
        let month = self.name(&MONTHS)?;
        self.skip(b" ")?.skip(b" ");
        let day = self.number(1, 2)?;
        if let Some(year) = self.attempt(|cursor| cursor.skip(b",")?.skip(b" ")?.number(4, 4)) {
            let time = self.skip(b" ")?.time()?;
            return Some(self.zoned((year, month, day), time));
        }
        let time = self.skip(b" ")?.time()?;
        // Without a bracket after it, a number could be a process id.
        let year = |cursor: &mut Self| cursor.skip(b" ")?.number(4, 4).filter(|_| cursor.0.starts_with(b"]"));
        Some(match self.attempt(year) {
            Some(year) => self.zoned((year, month, day), time),
            None => nanoseconds((1972, month, day), time, 0)
                .map_or(Stamp::Unknown, |at| Stamp::Undated(at - 730 * DAY)),
        })
    }

    fn time_only(&mut self) -> Option<Stamp> {
        self.time()?;
        self.offset();
        Some(Stamp::Unknown)
    }

    fn time(&mut self) -> Option<Time> {
        let hour = self.number(1, 2)?;
        let minute = self.skip(b":")?.number(2, 2)?;
        let second = self.skip(b":")?.number(2, 2)?;
        let fraction = self.fraction();
        let half = self.attempt(|cursor| cursor.skip(b" ")?.word(&[b"AM", b"PM"]));
        Some((half.map_or(hour, |half| hour % 12 + 12 * i32::from(half == 1)), minute, second, fraction))
    }

    fn fraction(&mut self) -> i32 {
        let length = self.0.len();
        let digits = self.attempt(|cursor| cursor.skip(b".,")?.number(1, 9));
        digits.map_or(0, |digits| digits * 10_i32.pow((10 + self.0.len() - length) as u32))
    }

    fn zoned(&mut self, date: (i32, i32, i32), time: Time) -> Stamp {
        nanoseconds(date, time, self.offset()).map_or(Stamp::Unknown, Stamp::Dated)
    }

    /// Seconds east of UTC.
    fn offset(&mut self) -> i32 {
        let offset = self.attempt(|cursor| {
            let is_apart = cursor.skip(b" ").is_some();
            if cursor.word(&[b"Z", b"UTC", b"GMT"]).is_some() {
                return Some(0);
            }
            let sign = if cursor.0.starts_with(b"-") { -60 } else { 60 };
            let compact = cursor.skip(b"+-")?.attempt(|cursor| cursor.number(4, 4));
            let (hours, minutes) = if let Some(number) = compact {
                (number / 100, number % 100)
            } else {
                let hours = cursor.number(2, 2)?;
                let minutes = cursor.attempt(|cursor| cursor.skip(b":")?.number(2, 2));
                (hours, minutes.or((!is_apart).then_some(0))?)
            };
            Some(if hours <= 14 && minutes % 15 == 0 { sign * (60 * hours + minutes) } else { 0 })
        });
        offset.unwrap_or(0)
    }

    /// Runs `step`, and goes back if it fails.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.0;
        step(self).or_else(|| {
            self.0 = start;
            None
        })
    }

    fn skip(&mut self, choices: &[u8]) -> Option<&mut Self> {
        self.0 = self.0.split_first().filter(|(first, _)| choices.contains(first))?.1;
        Some(self)
    }

    fn number(&mut self, fewest: usize, most: usize) -> Option<i32> {
        let count = self.0.iter().take(most + 1).take_while(|byte| byte.is_ascii_digit()).count();
        let digits = self.0.split_off(..count).filter(|_| (fewest..=most).contains(&count))?;
        Some(digits.iter().fold(0, |number, digit| 10 * number + i32::from(digit - b'0')))
    }

    /// The position, from 1, of the name that comes next.
    fn name(&mut self, names: &[&[u8; 3]]) -> Option<i32> {
        let (next, rest) = self.0.split_first_chunk()?;
        let (number, _) = (1..).zip(names).find(|(_, name)| **name == next)?;
        self.0 = rest;
        Some(number)
    }

    /// The index of the whole word that comes next.
    fn word(&mut self, words: &[&[u8]]) -> Option<usize> {
        let length = self.0.iter().take(4).take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let index = words.iter().position(|word| *word == &self.0[..length])?;
        self.0 = &self.0[length..];
        Some(index)
    }
}

fn nanoseconds(
    (year, month, day): (i32, i32, i32),
    (hour, minute, second, fraction): Time,
    offset: i32,
) -> Option<i64> {
    let [month, day, hour, minute, second] =
        [month, day, hour, minute, second.min(59)].map(|part| part as i8);
    let date = civil::Date::new(year as i16, month, day).ok()?;
    instant(date, civil::Time::new(hour, minute, second, fraction).ok()?, Offset::from_seconds(offset).ok()?)
}

/// Gives every event a time, or none. A line without one takes that of the event before it in its file.
#[derive(Default)]
pub struct Timeline {
    latest: Stamp,
    has_dated: bool,
    has_undated: bool,
    is_broken: bool,
}

impl Timeline {
    pub fn extend(&mut self, stamps: &[Stamp], ends_file: bool, ticks: &mut Vec<i64>) {
        for &stamp in stamps {
            if stamp != Stamp::Unknown {
                self.latest = stamp;
            }
            self.has_dated |= matches!(self.latest, Stamp::Dated(_));
            self.has_undated |= matches!(self.latest, Stamp::Undated(_));
            match self.latest {
                Stamp::Dated(tick) | Stamp::Undated(tick) => ticks.push(tick),
                Stamp::Unknown => self.is_broken = true,
            }
        }
        if self.is_broken || (self.has_dated && self.has_undated) {
            *ticks = Vec::new();
        }
        if ends_file {
            self.latest = Stamp::Unknown;
        }
    }

    /// Takes away times that lack a year. They are not kept, but they can still put several files in order.
    pub fn take_undated(&self, ticks: &mut Vec<i64>) -> Option<Vec<i64>> {
        const SUMMER: std::ops::Range<i64> = 152 * DAY..213 * DAY;
        let mut ticks =
            Some(ticks).filter(|ticks| self.has_undated && !ticks.is_empty()).map(std::mem::take)?;
        if ticks.iter().max()? - ticks.iter().min()? > 270 * DAY
            && !ticks.iter().any(|tick| SUMMER.contains(tick))
        {
            // The log runs over New Year.
            ticks.iter_mut().filter(|tick| **tick < SUMMER.start).for_each(|tick| *tick += 366 * DAY);
        }
        Some(ticks)
    }
}
