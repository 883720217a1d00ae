//! One contract, which every model and variant must keep.
//!
//! To add one, give it a line below, and tell `Reading` what its answers predict. Every table has
//! the numbers `x`, `y`, `a` and `b`, the category `colour`, and `target`.

mod awkward;
mod checks;
mod damage;
mod network;
mod ordinary;
mod tables;

use bn_em_hs::{BayesNet, EmHs, Gmm};
use cbr_cluster::{Cbr, Retrieval};
use core_data::{Cell, Classification};
use granular_ifcm::{Fcm, Granular, Ifcm, Interval, Partition};
use network::Inferring;
use spatial_dt::{Coordinates, Criterion, Id3, Mode, Shapes, Spatial};
use stream_dt::{C45, Estimate, NumberStream, Sdt, Stream};

/// What an answer predicts for the target.
trait Reading {
    fn prediction(&self) -> Cell<'_>;
}

impl Reading for Classification {
    fn prediction(&self) -> Cell<'_> {
        self.label().into()
    }
}

impl Reading for f64 {
    fn prediction(&self) -> Cell<'_> {
        (*self).into()
    }
}

impl Reading for Interval {
    fn prediction(&self) -> Cell<'_> {
        assert!(self.contains(self.prediction), "{self:?}");
        self.prediction.into()
    }
}

impl Reading for Estimate {
    fn prediction(&self) -> Cell<'_> {
        assert!((self.lower..=self.upper).contains(&self.prediction), "{self:?}");
        self.prediction.into()
    }
}

impl<T: Reading> Reading for Option<T> {
    fn prediction(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Missing, T::prediction)
    }
}

/// Makes a module of tests for each `name: Task => learner`. After the learner come the awkward
/// cases that it is right to refuse.
macro_rules! contract {
    ($($name:ident: $task:ident => $learner:expr $(, refuses $refused:expr)?;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn awkward_cases_end_as_they_should() {
                let refused: &[&[&str]] = &[$(&$refused)?];
                awkward::cases_end_as_they_should(&$learner, tables::Task::$task, &refused.concat());
            }

            contract!(@tests $task, $learner,
                checks::threads_change_nothing,
                checks::vector_width_changes_nothing,
                checks::batch_equals_single_rows,
                checks::columns_and_categories_match_by_name,
                checks::survives_saving,
                ordinary::rows_unlike_training_are_marked,
                checks::progress_ends_at_one_and_can_cancel,
                damage::altered_models_are_refused_or_work
            );
            contract!(@quality $name, $task, $learner);
        }
    )*};
    (@quality $name:ident, Clusters, $learner:expr) => {
        contract!(@tests Clusters, $learner, checks::finds_two_far_clusters);
    };
    (@quality $name:ident, $task:ident, $learner:expr) => {
        #[test]
        fn ordinary_tables_end_as_they_should() {
            ordinary::tables_end_as_they_should(&$learner, tables::Task::$task, known_faults(stringify!($name)));
        }

        contract!(@tests $task, $learner,
            checks::learns_the_pattern,
            ordinary::validation_is_not_fooled,
            awkward::one_target_is_the_answer,
            awkward::useless_columns_and_gaps_do_little_harm,
            awkward::offsets_and_scales_do_no_harm
        );
    };
    (@tests $task:ident, $learner:expr, $($module:ident::$check:ident),*) => {$(
        #[test]
        fn $check() {
            $module::$check(&$learner, tables::Task::$task);
        }
    )*};
}

const TOO_FEW_TO_CALIBRATE: [&str; 2] = ["one row", "two rows"];

/// The ordinary tables that a learner is known to get wrong. The papers' methods stay as published.
fn known_faults(learner: &str) -> &'static [&'static str] {
    match learner {
        "cbr_scan" | "cbr_merged" | "cbr_merged_whole" => &["a wild cell", "a telling gap"],
        "cbr_clustered" => &["a wild cell", "a telling gap", "a rare class"],

        // A stream model follows the latest rows by design, and its validation says so.
        "stream" | "stream_delayed" | "stream_numbers" => &["sorted rows"],
        "stream_sdt" => &["sorted rows", "a telling gap", "a rare class"],
        "stream_c45" => &["a telling gap"],

        "spatial_id3" | "spatial_euclidean" | "spatial_distribution" => &["a rare class"],

        "granular_baseline"
        | "granular_equal_widths"
        | "granular_equal_counts"
        | "granular_overlapping" => &["a wild cell", "a telling gap"],

        "bn_em_hs_numbers" => &["a wild cell", "a telling gap"],
        _ => &[],
    }
}

contract! {
    cbr: Classes => Cbr::classifier("target");
    cbr_regression: Numbers => Cbr::regressor("target");
    cbr_scan: Classes => Cbr::classifier("target").paper(Retrieval::Scan);
    cbr_clustered: Classes => Cbr::classifier("target").paper(Retrieval::Clustered);
    cbr_merged: Classes => Cbr::classifier("target").paper(Retrieval::MERGED);
    cbr_merged_whole: Numbers => Cbr::regressor("target").paper(Retrieval::Merged { centre: 0.6, whole: true });
    cbr_adaptive: Numbers => Cbr::regressor("target").retrieval(Retrieval::ADAPTIVE);

    stream: Classes => Stream::new("target");
    stream_delayed: Classes => Stream::new("target").delay(20);
    stream_numbers: Numbers => NumberStream::new("target");
    stream_sdt: Classes => Sdt::new("target");
    stream_c45: Classes => C45::new("target");

    spatial: Classes => Spatial::new("target", Coordinates::planar("x", "y")), refuses ["huge numbers"];
    spatial_rules: Classes => Spatial::new("target", Coordinates::planar("x", "y")).mode(Mode::Rules).axis_tests(true), refuses ["huge numbers"];
    spatial_forest: Classes => Spatial::new("target", Coordinates::planar("x", "y")).mode(Mode::Forest), refuses ["huge numbers"];
    spatial_shapes: Classes => Spatial::new("target", Coordinates::planar("x", "y"))
        .layer("lake", Shapes::new().polygon([vec![[0.0, 0.0], [0.5, 0.0], [0.0, 400.0]]])
            // A layer far from every row is refused, so rows that are moved by 1e9 have a lake too.
            .polygon([vec![[1e9, 1e9], [1e9 + 0.5, 1e9], [1e9, 1e9 + 400.0]]]))
        .barriers(Shapes::new().line([[-400.0, 0.0], [1.0, 0.5]])), refuses ["huge numbers"];
    spatial_numbers: Numbers => Spatial::regressor("target", Coordinates::planar("x", "y"))
        .barriers(Shapes::new().line([[-400.0, 0.0], [1.0, 0.5]])), refuses ["one row", "two rows", "huge numbers"];
    spatial_number_rules: Numbers => Spatial::regressor("target", Coordinates::planar("x", "y")).mode(Mode::Rules), refuses ["one row", "two rows", "huge numbers"];
    spatial_id3: Classes => Id3::new("target", Coordinates::planar("x", "y")).criterion(Criterion::Shannon);
    spatial_euclidean: Classes => Id3::new("target", Coordinates::planar("x", "y")).criterion(Criterion::Euclidean);
    spatial_distribution: Classes => Id3::new("target", Coordinates::planar("x", "y"));

    granular: Numbers => Granular::new("target"), refuses TOO_FEW_TO_CALIBRATE;
    granular_baseline: Numbers => Ifcm::baseline("target");
    granular_equal_widths: Numbers => Ifcm::new("target").partition(Partition::EqualWidths).fuzzifier(1.5);
    granular_equal_counts: Numbers => Ifcm::new("target").coverage(0.9), refuses TOO_FEW_TO_CALIBRATE;
    granular_overlapping: Numbers => Ifcm::new("target").partition(Partition::OVERLAPPING);

    bn: Classes => Inferring(BayesNet::new());
    bn_numbers: Numbers => Inferring(BayesNet::new());
    bn_em_hs_numbers: Numbers => Inferring(EmHs::new());

    fcm: Clusters => Fcm::new(2), refuses ["one row", "identical rows"];
    gmm: Clusters => Gmm::new().components(2), refuses ["one row"];
}
