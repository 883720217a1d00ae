//! Values a house from comparable sales, with and without a filter.

use cbr_cluster::{Cbr, Cell, Column, Error, Learner, Model, Query, Table};

const DISTRICTS: [&str; 3] = ["harbour", "old town", "hills"];

/// Made-up sales, whose price follows the area and the district, and not the door number.
fn sales() -> Result<Table, Error> {
    let area = |sale: usize| 40.0 + (sale * 37 % 121) as f64;
    let price = |sale: usize| area(sale) * [3000.0, 4200.0, 2500.0][sale % 3];
    Ok(Table::new([
        Column::numbers("area", (0..600).map(area)),
        Column::categories("district", (0..600).map(|sale| DISTRICTS[sale % 3])),
        Column::numbers("door", (0..600).map(|sale| f64::from(sale * 53 % 89))),
        Column::numbers("price", (0..600).map(price)),
    ])?)
}

fn main() -> Result<(), Error> {
    let model = Cbr::regressor("price").fit(&sales()?)?;
    println!("{model}\n");

    let (area, district) = (model.schema().column("area")?, model.schema().column("district")?);
    let mut house = model.schema().row();
    house.set(area, 85.5)?;
    house.set(district, "old town")?;

    // The door number is unknown, so it is left out of the distance.
    let comparables = || Query::new(&house).partial().neighbours(3);
    println!("{}\n", model.explain_query(&comparables())?);

    let elsewhere = comparables().filter(|sale| sale.cell(district) != Cell::Label("old town"));
    println!("{}", model.explain_query(&elsewhere)?);
    Ok(())
}
