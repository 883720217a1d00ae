//! Writing rows as the point features of a GeoJSON collection.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use core_data::{Field, Table};
use serde_json::json;
use spatial_dt::Coordinates;

use crate::answers::Output;
use crate::{rows, terminal};

/// Writes chunk after chunk into one collection, which is closed when the writer is dropped, so
/// that the rows before an error are still a valid file.
pub(crate) struct FeatureWriter {
    place: Coordinates,
    is_empty: bool,
}

impl FeatureWriter {
    /// Opens the collection. `crs` names the system of planar coordinates.
    pub(crate) fn new(place: Coordinates, crs: Option<&str>) -> Result<Self> {
        if crs.is_none() && !place.are_degrees() {
            terminal::note(
                "a GIS reads GeoJSON as degrees; name these coordinates' system, as in `--crs EPSG:32617`",
            );
        }
        let crs = crs.map(|name| {
            format!("\"crs\":{},", json!({"type": "name", "properties": {"name": name}}))
        });
        write!(
            io::stdout(),
            "{{\"type\":\"FeatureCollection\",{}\"features\":[",
            crs.unwrap_or_default()
        )?;
        Ok(Self { place, is_empty: true })
    }

    /// The `kept` columns of `table`, then `outputs`, become the properties.
    pub(crate) fn write(
        &mut self,
        table: &Table,
        kept: &[String],
        outputs: Vec<Output>,
    ) -> Result<()> {
        let [xs, ys] = self.place.names().map(|name| table.column_as(&Field::number(name)));
        let (xs, ys, columns) = (xs?, ys?, rows::named(table, kept, outputs)?);
        let (mut stdout, mut properties) = (BufWriter::new(io::stdout().lock()), Vec::new());
        for row in 0..table.row_count() {
            let separator = if std::mem::take(&mut self.is_empty) { "" } else { "," };
            write!(stdout, "{separator}\n{{\"type\":\"Feature\",\"geometry\":")?;
            let (mut x, y) = (xs.encoded(row), ys.encoded(row));
            if self.place.are_degrees() && x.abs() > 180.0 {
                x -= 360f64.copysign(x);
            }
            if x.is_nan() || y.is_nan() {
                write!(stdout, "null")?;
            } else {
                write!(stdout, "{{\"type\":\"Point\",\"coordinates\":[{x:?},{y:?}]}}")?;
            }
            properties.clear();
            rows::json_line(&mut properties, &columns, row)?;
            for part in [b",\"properties\":", properties.trim_ascii_end(), b"}"] {
                stdout.write_all(part)?;
            }
        }
        Ok(stdout.flush()?)
    }
}

impl Drop for FeatureWriter {
    fn drop(&mut self) {
        let _ = writeln!(io::stdout(), "\n]}}");
    }
}
