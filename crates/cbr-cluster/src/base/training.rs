//! The present cases as a table to learn from again.

use core_data::internal::LearnedRows;
use core_data::{Column, Domain, Error, Field, Table, Training};

use super::State;
use crate::groups::{ERAS, NO_GROUP};

impl State {
    /// The present cases as a table, with their groups or times.
    pub(super) fn training(&self) -> Result<Training, Error> {
        let Self { schema, cases, .. } = self;
        let columns = schema.fields().iter().enumerate();
        let columns = columns.map(|(at, field)| cases.column(field, Some(at)));
        let names = schema.fields().iter().map(|field| field.name());
        let mut inputs =
            Table::new(columns.collect::<Result<Vec<_>, _>>()?)?.include(names.clone())?;
        let tags = |name: &str, untagged: fn(usize) -> f64| {
            let tag = |slot| {
                Some(cases.tag(slot))
                    .filter(|&tag| tag != NO_GROUP)
                    .map_or(untagged(slot), f64::from)
            };
            Column::numbers(name, cases.slots().map(tag))
        };
        let (group, is_new) = (self.group.as_deref(), |name: &str| schema.column(name).is_err());
        if let Some(group) = group.filter(|group| is_new(group)) {
            inputs = inputs.with(tags(group, |_| f64::NAN))?;
        }
        let time = (0..).map(|number| format!("time {number}")).find(|name| is_new(name));
        let time = time.as_deref().filter(|_| group.is_none() && cases.has_tags());
        if let Some(time) = time {
            // Cases that were retained later are taken to be later.
            inputs = inputs.with(tags(time, |slot| f64::from(ERAS) + slot as f64))?;
        }
        let inputs = inputs.with_group(group)?.with_time(time)?.select(names)?;
        Ok(Training { inputs, target: cases.column(&self.target, None)?, notes: Vec::new() })
    }

    pub(crate) fn learned_rows(&self) -> Result<LearnedRows, Error> {
        let mut rows = LearnedRows::fine(&self.training()?.traced());
        // The cases keep only tags of their groups and times.
        rows.group = self.group.as_deref().map(|name| Field::category(name, [""; 0]));
        rows.time = self.time.clone();
        Ok(rows)
    }

    pub(super) fn domain_of(&self, inputs: &Table) -> Domain {
        Domain::of(inputs).only(|column| self.measures[column].is_used())
    }
}
