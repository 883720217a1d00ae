//! Writing rows as the point features of a GeoJSON collection.

use std::io::{self, Write};

use core_data::{Field, Table, Writer};
use serde_json::json;
use spatial_dt::Coordinates;

/// Writes table after table into one collection, which is closed when the writer is dropped, so
/// that the rows before an error are still a valid file.
#[derive(Debug)]
pub struct FeatureWriter<W: Write> {
    output: W,
    place: Coordinates,
    is_empty: bool,
    is_closed: bool,
}

impl<W: Write> FeatureWriter<W> {
    /// Opens the collection. `crs` names the system of planar coordinates.
    pub fn new(mut output: W, place: Coordinates, crs: Option<&str>) -> io::Result<Self> {
        let crs = crs.map(|name| {
            format!("\"crs\":{},", json!({"type": "name", "properties": {"name": name}}))
        });
        write!(
            output,
            "{{\"type\":\"FeatureCollection\",{}\"features\":[",
            crs.unwrap_or_default()
        )?;
        Ok(Self { output, place, is_empty: true, is_closed: false })
    }

    /// Writes a point at each row of `located`, with the same row of `properties`.
    pub fn write(&mut self, located: &Table, properties: &Table) -> io::Result<()> {
        let [xs, ys] = self.place.names().map(|name| located.column_as(&Field::number(name)));
        let (xs, ys) = (xs.map_err(io::Error::other)?, ys.map_err(io::Error::other)?);
        let (mut objects, mut bytes) = (Vec::new(), Vec::new());
        Writer::json_lines(&mut objects).write(properties)?;
        for (row, object) in (0..located.row_count()).zip(objects.split(|&byte| byte == b'\n')) {
            let separator = if std::mem::take(&mut self.is_empty) { "" } else { "," };
            write!(bytes, "{separator}\n{{\"type\":\"Feature\",\"geometry\":")?;
            let (mut x, y) = (xs.encoded(row), ys.encoded(row));
            if self.place.are_degrees() && x.abs() > 180.0 {
                x -= 360f64.copysign(x);
            }
            if x.is_nan() || y.is_nan() {
                write!(bytes, "null")?;
            } else {
                write!(bytes, "{{\"type\":\"Point\",\"coordinates\":[{x:?},{y:?}]}}")?;
            }
            bytes.extend([b",\"properties\":", object, b"}"].into_iter().flatten());
        }
        self.output.write_all(&bytes)?;
        self.output.flush()
    }

    /// Closes the collection, and tells if that fails.
    pub fn finish(mut self) -> io::Result<()> {
        self.close()
    }

    fn close(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_closed, true) {
            Ok(())
        } else {
            writeln!(self.output, "\n]}}")
        }
    }
}

impl<W: Write> Drop for FeatureWriter<W> {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
