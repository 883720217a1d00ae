//! Promises a delivery window: fits rules, reads them, and answers one order at a time.

use granular_ifcm::{Column, Error, Granular, Learner, Model, Table};

fn main() -> Result<(), Error> {
    // Made-up deliveries. In town, they are slower and less certain.
    let is_in_town = |order: u32| order.is_multiple_of(3);
    let distance = |order: u32| f64::from(order * 37 % 200) / 10.0;
    let minutes = |order: u32| {
        let luck = f64::from(order * 7919 % 101) / 100.0;
        let pace = if is_in_town(order) { 3.0 + 2.0 * luck } else { 1.2 + 0.2 * luck };
        5.0 + pace * distance(order)
    };
    let orders = Table::new([
        Column::numbers("km", (0..3000).map(distance)),
        Column::categories(
            "area",
            (0..3000).map(|at| if is_in_town(at) { "town" } else { "country" }),
        ),
        Column::numbers("minutes", (0..3000).map(minutes)),
    ])?;
    let model = Granular::new("minutes").coverage(0.95).fit(&orders)?;
    println!("{model}");

    let (km, area) = (model.schema().column("km")?, model.schema().column("area")?);
    let mut order = model.schema().row();
    order.set(km, 12.0)?;
    for place in ["country", "town"] {
        order.set(area, place)?;
        println!("12 km in the {place}: {}", model.predict_one(&order)?);
    }
    println!("\n{}", model.explain_one(&order)?);
    Ok(())
}
