//! The codings of a table's columns, and its rows through them.

use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::scaling::Scale;
use core_data::text::{count, quoted};
use core_data::{Column, Kind, Note, Table};
use rayon::prelude::*;

use super::BayesNet;
use crate::coding::{Coding, Liberties};
use crate::rows::{MIN_VARIANCE, Rows};

/// Learns each column's coding, and puts `data`, which are rows of `table`, through it.
pub(super) fn learn(
    learner: &BayesNet,
    table: &Table,
    data: &mut Rows,
    notes: &mut Vec<Note>,
) -> Vec<Coding> {
    let is_number = |column: &Column| column.field().kind() == Kind::Number;
    let learn = |column: &Column, as_categories: bool| {
        let mut cells = data.cells_of(column);
        let liberties = Liberties {
            as_categories: as_categories && !column.field().is_date(),
            warped: !learner.linear,
        };
        let coding = if is_number(column) {
            Coding::learn(&mut cells, liberties)
        } else {
            Scale::IDENTITY.into()
        };
        (coding, cells)
    };
    let columns = table.columns();
    let (mut codings, mut cells): (Vec<Coding>, Vec<Vec<f64>>) =
        columns.par_iter().map(|column| learn(column, true)).unzip();
    // A category cannot have a number as its parent, so a flag that is told to have one stays a number.
    while let Some(at) = (0..columns.len()).find(|&at| {
        let stays = |name: &str| {
            table
                .schema()
                .column(name)
                .is_ok_and(|at| is_number(&columns[at]) && codings[at].levels().is_empty())
        };
        !codings[at].levels().is_empty()
            && learner.structure.requires_parent(columns[at].name(), stays)
    }) {
        (codings[at], cells[at]) = learn(&columns[at], false);
    }

    let gaps = |cells: &[f64]| cells.iter().filter(|cell| cell.is_nan()).count();
    for ((column, cells), before) in columns.iter().zip(&cells).zip(&data.columns) {
        let wild = gaps(cells) - gaps(before);
        notes.extend((wild > 0).then(|| {
            let (name, cells) = (quoted(column.name()), count(wild, "lone cell"));
            Note::remark(format!(
                "column {name} is learned without {cells} far from all the others"
            ))
        }));
    }
    let coded = columns.iter().zip(&codings).filter(|(_, coding)| !coding.levels().is_empty());
    let coded: Vec<&str> = coded.map(|(column, _)| column.name()).collect();
    notes.extend((!coded.is_empty()).then(|| {
        Note::remark(format!(
            "flags and small codes are learned as categories: {}",
            core_data::text::listed(&coded)
        ))
    }));
    data.floors.fill(MIN_VARIANCE);
    data.columns = encode(&codings, cells, learner.seed);
    codings
}

/// Columns of cells as the nodes learn from them.
pub(super) fn encode(codings: &[Coding], mut columns: Vec<Vec<f64>>, seed: u64) -> Vec<Vec<f64>> {
    columns.par_iter_mut().zip(codings).enumerate().for_each(|(at, (cells, coding))| {
        let mut random = seeded(sub_seed(!seed, at as u64));
        if !coding.is_plain() {
            cells.iter_mut().for_each(|cell| *cell = coding.encode_unrounded(*cell, &mut random));
        }
    });
    columns
}
