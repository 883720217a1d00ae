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
pub use chart::Chart;
pub use diagram::Diagram;
pub use figure::Figure;
pub use heat_map::HeatMap;
pub use page::Page;
