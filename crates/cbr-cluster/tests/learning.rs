//! Learned weights, and the choice of neighbours.

use cbr_cluster::*;
use core_data::internal::numeric::random::seeded;
use rand::RngExt;

/// The target follows `signal` and `kind`, with noise; `noise` and `colour` say nothing.
fn table(rows: usize, blur: f64) -> Table {
    let mut random = seeded(2);
    let mut draw = || (0..rows).map(|_| random.random::<f64>()).collect::<Vec<_>>();
    let (signal, kind, error) = (draw(), draw(), draw());
    let side = |&value: &f64| if value < 0.5 { "low" } else { "high" };
    let y: Vec<f64> =
        (0..rows).map(|row| (signal[row] + kind[row].round() + blur * error[row]) / 2.).collect();
    let columns = [
        Column::numbers("signal", signal),
        Column::categories("kind", kind.iter().map(side)),
        Column::numbers("noise", draw().iter().map(|value| value * 1e3)),
        Column::categories("colour", draw().iter().map(|value| format!("{value:.1}"))),
        Column::categories("class", y.iter().map(|y| side(&(y * 1.5).fract()))),
        Column::numbers("y", y),
    ];
    Table::new(columns).unwrap()
}

fn assert_finds_the_signal<S: Solution>(learner: Cbr<S>, other_target: &str) {
    for distance in [Distance::Manhattan, Distance::Euclidean] {
        let cases = table(300, 0.).without([other_target]).unwrap();
        let model = learner.clone().distance(distance).fit(&cases).unwrap();
        let weights: Vec<f64> = model.weights().map(|(_, weight)| weight).collect();
        assert!(weights[0] > 4. * weights[2] && weights[1] > 1.2 * weights[3], "{model}");
    }
}

#[test]
fn learned_weights_favour_the_columns_that_matter() {
    assert_finds_the_signal(Cbr::classifier("class"), "y");
    assert_finds_the_signal(Cbr::regressor("y"), "class");
}

#[test]
fn a_wide_tables_useless_columns_leave_the_distance() {
    let mut random = seeded(3);
    let mut noise =
        |at| Column::numbers(&format!("n{at}"), (0..600).map(|_| random.random::<f64>()));
    let narrow = table(600, 0.).without(["y"]).unwrap();
    let cases = (0..76).fold(narrow, |table, at| table.with(noise(at)).unwrap());
    let model = Cbr::classifier("class").fit(&cases).unwrap();
    let model = CbrModel::<Classification>::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let weights: Vec<f64> = model.weights().map(|(_, weight)| weight).collect();
    let kept = weights.iter().filter(|&&weight| weight > 0.).count();
    assert!(kept <= 20 && weights[0] > 0. && weights[1] > 0., "{model}");
    assert!(model.to_string().contains(&format!("The other {} have no weight", 80 - kept)));
    assert_eq!(model.explain(&cases, 5).unwrap().answer, model.predict(&cases).unwrap()[5]);

    // A query that knows only a dropped column, or gives it a great weight, still searches by it.
    let dropped = weights.iter().rposition(|&weight| weight == 0.).unwrap();
    let cell = model.case(17).unwrap().cell(dropped);
    let (mut lone, mut whole) = (model.schema().row(), model.schema().row());
    whole.fill(&cases, 5).unwrap();
    [&mut lone, &mut whole].into_iter().for_each(|row| row.set(dropped, cell).unwrap());
    for query in [Query::new(&lone).partial(), Query::new(&whole).weight(dropped, 1e9)] {
        assert_eq!(model.retrieve(&query.neighbours(1)).unwrap().neighbours[0].id, 17);
    }
}

#[test]
fn noisy_solutions_call_for_more_neighbours() {
    let neighbours = |blur| {
        let cases = table(1000, blur).select(["signal", "kind", "y"]).unwrap();
        Cbr::regressor("y")
            .weights(Weights::Equal)
            .votes(Votes::Equal)
            .revise(false)
            .fit(&cases)
            .unwrap()
            .neighbours()
    };
    assert!(neighbours(0.) <= 7 && neighbours(2.) >= 21);
}

/// Noise that each of 120 patients repeats, a little blurred, at five visits.
fn visits(blur: f64) -> Table {
    let mut random = seeded(4);
    let mut repeated = |name, blur: f64| {
        let own: Vec<f64> = (0..120).map(|_| random.random()).collect();
        Column::numbers(name, (0..600).map(|row| own[row % 120] + blur * random.random::<f64>()))
    };
    let patients = Column::categories("patient_id", (0..600).map(|row| format!("P{}", row % 120)));
    let columns = [repeated("a", blur), repeated("b", blur), repeated("c", blur)];
    Table::new(columns.into_iter().chain([repeated("y", 0.), patients])).unwrap()
}

#[test]
fn copies_and_groups_are_held_out_whole_also_in_a_refit() {
    let learner = Cbr::regressor("y").votes(Votes::Equal).revise(false);
    for table in [visits(0.).without(["patient_id"]).unwrap(), visits(0.01)] {
        let mut model = learner.fit(&table).unwrap();
        assert!(model.neighbours() >= 21, "{model}");
        assert!(!serde_json::to_string(&model).unwrap().contains("P17"));

        // The later visits of the same patients arrive by an update.
        model = crate::reloaded(&learner.fit(&table.slice(0..480).unwrap()).unwrap());
        model.update(&table.slice(480..600).unwrap()).unwrap();
        model.refit().unwrap();
        assert!(model.neighbours() >= 21, "{model}");
    }
    let ungrouped = visits(0.01).without(["patient_id"]).unwrap();
    assert!(learner.fit(&ungrouped).unwrap().neighbours() <= 5);
}

#[test]
fn rows_with_times_are_held_out_by_period_also_in_a_refit() {
    // Nothing but nearness in time links the inputs to the target.
    let visits = visits(0.01).without(["patient_id"]).unwrap();
    let days = Column::numbers("day", (0..600).map(|row| f64::from(row % 120)));
    let table = visits.with(days).unwrap().with_time("day").unwrap();
    let mut model = Cbr::regressor("y").votes(Votes::Equal).revise(false).fit(&table).unwrap();
    assert!(model.neighbours() >= 21, "{model}");
    model.refit().unwrap();
    assert!(model.neighbours() >= 21, "{model}");
}
