//! The fitted spatial trees.

mod maps;
mod pictures;
mod squares;

use core_data::internal::Provenance;
use core_data::text::{count, percent};
use core_data::{Field, Learner, Model};
use spatial_dt::{
    Id3Model, Map, MeasureView, Mode, NumberSpatialModel, Spatial, SpatialModel, TestView, TreeView,
};

use crate::draft::Draft;
use crate::error::Result;
use crate::kinds::{Described, Fitting, large_leaves, target_name};
use crate::spec::Spec;
use crate::summary::Summary;

const CHUNK_CELLS: usize = 1 << 20;
const CAVEAT: &str =
    "It knows only the area that it learned from, and is best near the training rows.";

impl Described for SpatialModel {
    /// In a large batch, near rows share the parts of the model that they bring into cache.
    fn chunk_rows(&self) -> usize {
        let (fields, target) = (self.schema().fields(), self.target());
        let width = fields.len() + target.map_or(0, |target| target.labels().len());
        CHUNK_CELLS / width
    }

    fn summary(&self) -> Summary {
        let (trees, rules) = (count(self.trees().len(), "tree"), count(self.leaf_count(), "rule"));
        let holds_rows = self.mode() == Mode::Corrected;
        let warning = if holds_rows {
            " The model file holds the training rows' locations and classes."
        } else {
            ""
        };
        Summary::default()
            .text(format_args!("It has {rules} in {trees}.{warning}"))
            .detail("mode", self.mode())
            .detail("leaves", self.leaf_count())
            .detail("holds_training_rows", holds_rows)
    }

    fn structure(&self) -> Summary {
        self.summary().and(of_map(self.map())).detail("trees", self.trees().collect::<Vec<_>>())
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        maps::classes(draft, self)?;
        let title = if self.mode() == Mode::Forest { "The first tree" } else { "The tree" };
        self.trees().take(1).for_each(|tree| pictures::tree(draft, title, &tree));
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        CAVEAT
    }

    fn leading_inputs(&self) -> Vec<String> {
        self.trees()
            .take(1)
            .flat_map(|tree| tested_columns(&tree, self.map().coordinates().names()))
            .collect()
    }

    /// A forest's trees are not pruned, so a leaf can be a single row.
    fn printing(&self, draft: &Draft<'_>) -> String {
        match self.trees().next().filter(|_| self.mode() == Mode::Forest) {
            Some(tree) => {
                format!("The first of {} trees: {}", self.trees().len(), large_rules(draft, &tree))
            }
            None => self.to_string(),
        }
    }

    fn fitting(&self) -> Result<Fitting> {
        let default = Spatial::new(target_name(self), self.coordinates()).mode(self.mode());
        let spec = |learner| Spec::Spatial(with_shapes(learner, self.map()));
        Ok(Fitting::of(self.provenance(), default, spec))
    }

    fn graph(&self) -> Option<String> {
        Some(self.trees().map(|tree| tree.to_dot()).collect())
    }
}

impl Described for NumberSpatialModel {
    fn chunk_rows(&self) -> usize {
        CHUNK_CELLS / self.schema().fields().len()
    }

    fn summary(&self) -> Summary {
        let (rules, coverage) = (count(self.leaf_count(), "rule"), percent(self.coverage()));
        let holds_rows = self.mode() == Mode::Corrected;
        let warning = if holds_rows {
            " The model file holds the training rows' locations and residuals."
        } else {
            ""
        };
        Summary::default()
            .text(format_args!("It has {rules}, and intervals for {coverage} of rows.{warning}"))
            .detail("mode", self.mode())
            .detail("leaves", self.leaf_count())
            .detail("coverage", self.coverage())
            .detail("holds_training_rows", holds_rows)
    }

    fn structure(&self) -> Summary {
        (self.summary().and(of_map(self.map())))
            .detail("trees", [self.tree()])
            .detail("effects", self.effects())
            .detail("variogram", self.variogram())
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        maps::numbers(draft, self)?;
        pictures::variogram(&mut draft.page, self);
        if self.leaf_count() > 1 {
            pictures::tree(draft, "The tree", &self.tree());
        }
        pictures::effects(&mut draft.page, target_name(self), self.effects());
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        CAVEAT
    }

    fn leading_inputs(&self) -> Vec<String> {
        let place = self.map().coordinates();
        let kriged = place.names().into_iter().filter(|_| self.mode() == Mode::Corrected);
        let effects = pictures::strongest_first(self.effects());
        let names = kriged.map(String::from).chain(effects.iter().map(|effect| effect.name()));
        names.chain(tested_columns(&self.tree(), place.names())).collect()
    }

    fn fitting(&self) -> Result<Fitting> {
        let default =
            Spatial::regressor(target_name(self), self.map().coordinates()).mode(self.mode());
        let spec = |learner| {
            Spec::NumberSpatial(with_shapes(learner, self.map()).coverage(self.coverage()))
        };
        Ok(Fitting::of(self.provenance(), default, spec))
    }

    fn graph(&self) -> Option<String> {
        Some(self.tree().to_dot())
    }
}

fn with_shapes<A>(learner: Spatial<A>, map: Map<'_>) -> Spatial<A> {
    let layered =
        map.layers().iter().fold(learner, |all, (name, shapes)| all.layer(name, shapes.clone()));
    map.barriers().cloned().into_iter().fold(layered, Spatial::barriers)
}

/// What a tree's tests read, those that divide most rows first.
fn tested_columns<A>(tree: &TreeView<A>, place: [&str; 2]) -> Vec<String> {
    let mut nodes: Vec<_> = tree.nodes.iter().collect();
    nodes.sort_by_key(|node| std::cmp::Reverse(node.rows));
    let read = |test: &TestView| match test {
        TestView::Among { column, .. }
        | TestView::Known { column }
        | TestView::Levels { column, .. }
        | TestView::AtMost { measure: MeasureView::Column { column }, .. } => vec![column.clone()],
        TestView::AtMost { measure: MeasureView::Sum { terms }, .. } => {
            terms.iter().map(|term| term.column.clone()).collect()
        }
        _ => place.map(String::from).into(),
    };
    nodes.iter().flat_map(|node| &node.test).flat_map(read).collect()
}

fn large_rules(draft: &Draft<'_>, TreeView { nodes, .. }: &TreeView) -> String {
    let leaves = nodes.iter().filter(|node| node.question.is_none()).map(|leaf| {
        let path = std::iter::successors(Some(leaf), |node| Some(&nodes[node.parent?]));
        let tests = path.filter(|node| node.parent.is_some()).map(|node| &*node.condition);
        let mut tests: Vec<&str> = tests.collect();
        tests.reverse();
        let premise = if tests.is_empty() { "always".into() } else { tests.join(" and ") };
        (leaf.rows as f64, format!("{premise}: {}, {}", leaf.answer, count(leaf.rows, "row")))
    });
    large_leaves(draft, leaves)
}

fn of_map(map: Map<'_>) -> Summary {
    let place = map.coordinates();
    Summary::default()
        .detail("coordinates", place.names())
        .detail("degrees", place.are_degrees())
        .detail("layers", map.layers().iter().map(|layer| &layer.0).collect::<Vec<_>>())
}

impl Described for Id3Model {
    fn summary(&self) -> Summary {
        let rules = count(self.leaf_count(), "rule");
        Summary::default()
            .text(format_args!("It has {rules}, and reads no location when it answers."))
            .detail("leaves", self.leaf_count())
    }

    fn structure(&self) -> Summary {
        self.summary().detail("trees", [self.tree()])
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        pictures::tree(draft, "The tree", &self.tree());
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        "The tree is not pruned, so its small leaves follow noise."
    }

    fn leading_inputs(&self) -> Vec<String> {
        tested_columns(&self.tree(), [""; 2])
    }

    fn printing(&self, draft: &Draft<'_>) -> String {
        large_rules(draft, &self.tree())
    }

    /// An early release's file does not name the coordinates, so it cannot be fitted again.
    fn fitting(&self) -> Result<Fitting> {
        let Some(Provenance { learner, rows }) = self.provenance().cloned() else {
            return Ok(Fitting::default());
        };
        let places = learner.named_columns().into_iter().map(Field::number).collect();
        Ok(Fitting { spec: Some(Spec::Id3(learner)), rows: Some(rows), places })
    }

    fn graph(&self) -> Option<String> {
        Some(self.tree().to_dot())
    }
}
