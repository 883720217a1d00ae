//! Reading GeoJSON (RFC 7946): shapes for layers, and points as a table.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use core_data::{Place, limits};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Point, Shapes};
use crate::Error;

const MAX_BYTES: usize = 1 << 30;

/// The top of a file. Features stay text until their turn, which bounds the memory.
#[derive(Deserialize)]
struct Document<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Feature {
    id: Option<Value>,
    geometry: Option<Geometry>,
    properties: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Geometry {
    Point {
        coordinates: Position,
    },
    MultiPoint {
        coordinates: Vec<Position>,
    },
    LineString {
        coordinates: Vec<Position>,
    },
    MultiLineString {
        coordinates: Vec<Vec<Position>>,
    },
    Polygon {
        coordinates: Vec<Vec<Position>>,
    },
    MultiPolygon {
        coordinates: Vec<Vec<Vec<Position>>>,
    },
    #[serde(rename = "GeometryCollection")]
    Collection {
        geometries: Vec<Geometry>,
    },
}

/// A position without its height.
#[derive(Deserialize)]
#[serde(try_from = "Vec<f64>")]
struct Position(Point);

impl TryFrom<Vec<f64>> for Position {
    type Error = &'static str;

    fn try_from(numbers: Vec<f64>) -> Result<Self, Self::Error> {
        numbers.first_chunk().copied().map(Self).ok_or("a position needs two numbers")
    }
}

fn place(path: &Path) -> Place {
    let mut place = Place::default();
    place.file = Some(path.display().to_string());
    place
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let failed = |cause| core_data::Error::Io { path: path.display().to_string(), cause };
    let check = |size| core_data::Error::check_limit("bytes in a GeoJSON file", size, MAX_BYTES);
    let file = File::open(path).map_err(failed)?;
    check(file.metadata().map_err(failed)?.len() as usize)?;
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    check(bytes.len())?;
    Ok(bytes)
}

/// Calls `visit` on each feature of a collection, or on a lone feature or geometry.
fn each_feature(
    path: &Path,
    mut visit: impl FnMut(Feature) -> Result<(), String>,
) -> Result<(), Error> {
    let bytes = read(path)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let broken = |cause| place(path).error(format_args!("this is not GeoJSON: {cause}"));
    let Document { kind, features } = serde_json::from_slice(bytes).map_err(broken)?;
    let texts = match features {
        Some(features) => features.iter().map(|feature| feature.get().as_bytes()).collect(),
        None => vec![bytes],
    };
    let parse = |text| match kind.as_str() {
        "FeatureCollection" | "Feature" => serde_json::from_slice(text),
        _ => serde_json::from_slice(text).map(|geometry| Feature {
            id: None,
            geometry,
            properties: None,
        }),
    };
    for (text, number) in texts.into_iter().zip(1..) {
        (parse(text).map_err(|cause| cause.to_string()).and_then(&mut visit))
            .map_err(|problem| place(path).error(format_args!("feature {number}: {problem}")))?;
    }
    Ok(())
}

impl Shapes {
    /// Reads every geometry of a GeoJSON file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut open = Vec::new();
        each_feature(path.as_ref(), |feature| {
            open.extend(feature.geometry);
            Ok(())
        })?;
        let points =
            |path: Vec<Position>| path.into_iter().map(|position| position.0).collect::<Vec<_>>();
        let polygon = |shapes: Self, rings: Vec<_>| shapes.polygon(rings.into_iter().map(points));
        let mut shapes = Self::new();
        while let Some(geometry) = open.pop() {
            shapes = match geometry {
                Geometry::Point { coordinates } => shapes.point(coordinates.0),
                Geometry::MultiPoint { coordinates } => {
                    points(coordinates).into_iter().fold(shapes, Self::point)
                }
                Geometry::LineString { coordinates } => shapes.line(points(coordinates)),
                Geometry::MultiLineString { coordinates } => {
                    coordinates.into_iter().map(points).fold(shapes, Self::line)
                }
                Geometry::Polygon { coordinates } => polygon(shapes, coordinates),
                Geometry::MultiPolygon { coordinates } => {
                    coordinates.into_iter().fold(shapes, polygon)
                }
                Geometry::Collection { geometries } => {
                    open.extend(geometries);
                    shapes
                }
            };
        }
        Ok(shapes)
    }
}

/// The points of a GeoJSON file as CSV text, for [`Reader::read_from`](crate::Reader::read_from),
/// so that they are read by the same rules as any table.
///
/// The first two columns take the given names, in place of any properties so named. A column for
/// each property follows, and `id` if features have one.
pub fn points_as_csv(path: impl AsRef<Path>, names: [&str; 2]) -> Result<String, Error> {
    let quote = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    // Each property's column, and each feature's line with its number of cells.
    let (mut columns, mut lines) = (Map::new(), Vec::new());
    each_feature(path.as_ref(), |Feature { id, geometry, properties }| {
        let mut cells = match geometry {
            None => vec![String::new(); 2],
            Some(Geometry::Point { coordinates }) => {
                coordinates.0.map(core_data::text::exact).into()
            }
            Some(Geometry::MultiPoint { coordinates }) if coordinates.len() == 1 => {
                coordinates[0].0.map(core_data::text::exact).into()
            }
            Some(_) => {
                return Err("a row must be one point; lines and polygons can be a layer".into());
            }
        };
        for (name, value) in
            id.map(|id| ("id".into(), id)).into_iter().chain(properties.unwrap_or_default())
        {
            if names.iter().any(|own| own.eq_ignore_ascii_case(&name)) {
                continue;
            }
            let next = 2 + columns.len();
            let at =
                columns.entry(name).or_insert(next.into()).as_u64().map_or(next, |at| at as usize);
            cells.resize(cells.len().max(at + 1), String::new());
            cells[at] = match value {
                Value::Null => String::new(),
                Value::Number(number) => number.to_string(),
                Value::String(text) => quote(&text),
                other => quote(&other.to_string()),
            };
        }
        lines.push((cells.join(","), cells.len()));
        let width = 2 + columns.len();
        core_data::Error::check_limit("columns", width, limits::COLUMNS)
            .and(core_data::Error::check_limit("cells", width * lines.len(), limits::CELLS))
            .map_err(|error| error.to_string())
    })?;
    let header: Vec<String> =
        names.into_iter().chain(columns.keys().map(String::as_str)).map(quote).collect();
    let mut csv = header.join(",") + "\n";
    for (line, cells) in lines {
        csv.extend([&line, &",".repeat(header.len() - cells), "\n"]);
    }
    Ok(csv)
}
