// The modules. Each uses only those below it.
//
//   page       a self-contained HTML page
//   chart      the x-y chart
//   bar_chart  grouped bars
//   heat_map   a grid of coloured values
//   diagram    trees and acyclic graphs as boxes and arrows
//   axis       from values to positions, with round ticks
//   legend     the key to a figure's series
//   figure     what all figures share
//   colour     colours that colour-blind readers can tell apart
//   text       measuring, shortening and wrapping labels

#![doc = include_str!("../README.md")]

mod axis;
mod bar_chart;
mod chart;
mod colour;
mod diagram;
mod figure;
mod heat_map;
mod legend;
mod page;
mod text;

pub use bar_chart::BarChart;
pub use chart::{Chart, Shading};
pub use diagram::Diagram;
pub use figure::Figure;
pub use heat_map::HeatMap;
pub use page::Page;
