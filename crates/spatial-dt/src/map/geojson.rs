//! Reading GeoJSON (RFC 7946): shapes for layers, and points as a table.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use core_data::internal::{Grid, Typed};
use core_data::{Message, Place, Reader, Remedy, Table, limits};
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

fn place(name: &str) -> Place {
    let mut place = Place::default();
    place.file = Some(name.to_owned());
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
    name: &str,
    bytes: &[u8],
    mut visit: impl FnMut(Feature) -> Result<(), Message>,
) -> Result<(), Error> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let broken = |cause| place(name).error(format_args!("this is not GeoJSON: {cause}"));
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
        (parse(text).map_err(|cause| cause.to_string().into()).and_then(&mut visit)).map_err(
            |problem| place(name).error(Message::from(format!("feature {number}: ")) + problem),
        )?;
    }
    Ok(())
}

impl Shapes {
    /// Reads every geometry of a GeoJSON file. In degrees, its edges are straight in longitude and
    /// latitude, however long they are (RFC 7946, section 3.1.1).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_geojson(&path.as_ref().display().to_string(), &read(path.as_ref())?)
    }

    /// The same from the bytes of such a file. Errors call it `name`.
    pub fn from_geojson(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let mut open = Vec::new();
        each_feature(name, bytes, |feature| {
            open.extend(feature.geometry);
            Ok(())
        })?;
        let points =
            |path: Vec<Position>| path.into_iter().map(|position| position.0).collect::<Vec<_>>();
        let polygon = |shapes: Self, rings: Vec<_>| shapes.polygon(rings.into_iter().map(points));
        let mut shapes = Self::of_geojson();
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

/// The points of a GeoJSON file as a table, by a reader's options.
///
/// The first two columns take the given names, in place of any properties so named. A column for
/// each property follows, and `id` if features have one, which is no input.
pub fn read_points(
    reader: &Reader,
    path: impl AsRef<Path>,
    names: [&str; 2],
) -> Result<Table, Error> {
    let mut columns: Vec<String> = names.map(String::from).into();
    let (mut positions, mut grid, mut id_column) = (HashMap::new(), Grid::default(), None);
    let file = path.as_ref().display().to_string();
    each_feature(&file, &read(path.as_ref())?, |Feature { id, geometry, properties }| {
        let mut cells: Vec<Value> = match geometry {
            None => vec![Value::Null; 2],
            Some(Geometry::Point { coordinates }) => coordinates.0.map(Value::from).into(),
            Some(Geometry::MultiPoint { coordinates }) if coordinates.len() == 1 => {
                coordinates[0].0.map(Value::from).into()
            }
            Some(_) => {
                let problem = "a row must be one point; lines and polygons can be a ";
                return Err(Message::from(problem) + Remedy::option("layer"));
            }
        };
        let has_id = id.is_some();
        for (name, value) in
            id.map(|id| ("id".into(), id)).into_iter().chain(properties.unwrap_or_default())
        {
            if names.iter().any(|own| own.eq_ignore_ascii_case(&name)) {
                continue;
            }
            let at = *positions.entry(name).or_insert_with_key(|name: &String| {
                columns.push(name.clone());
                columns.len() - 1
            });
            cells.resize(cells.len().max(at + 1), Value::Null);
            cells[at] = value;
        }
        id_column = id_column.or(positions.get("id").copied().filter(|_| has_id));
        let cells: Vec<_> = cells.into_iter().map(typed).collect();
        core_data::Error::check_limit("columns", columns.len(), limits::COLUMNS)
            .and(grid.push(cells.iter().map(|(text, typed)| (text.as_str(), *typed))))
            .map_err(|error| error.message())
    })?;
    let columns: Vec<&str> = columns.iter().map(String::as_str).collect();
    Ok(grid.read(reader, &file, &columns, id_column)?)
}

/// A value's text and type. A whole number that a float would round is text.
fn typed(value: Value) -> (String, Typed) {
    match value {
        Value::Null => (String::new(), Typed::Gap),
        Value::String(text) => (text, Typed::Text),
        Value::Number(number) => {
            let float = number
                .as_f64()
                .filter(|&float| number.as_i128().is_none_or(|whole| whole == float as i128));
            (number.to_string(), float.map_or(Typed::Text, Typed::Number))
        }
        other => (other.to_string(), Typed::Text),
    }
}
