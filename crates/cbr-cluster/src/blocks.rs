//! Saving long runs of numbers as plain blocks of little-endian bytes, which load at the speed of a copy.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Error, SeqAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};

/// A block of this size stays in the cache on its way in or out.
const BLOCK_BYTES: usize = 1 << 17;

/// A value that is as many bytes in a file as in memory.
pub(crate) trait Plain: Copy {
    fn write(self, bytes: &mut [u8]);
    fn read(bytes: &[u8]) -> Self;
}

macro_rules! plain {
    ($($number:ty),*) => {$(
        impl Plain for $number {
            #[inline]
            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("a value has its own size"))
            }
        }
    )*};
}
plain!(u8, u16, u32, u64, f64);

/// For `#[serde(with = "blocks")]`.
pub(crate) fn serialize<T: Plain, S: Serializer>(
    values: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.chunks(BLOCK_BYTES / size_of::<T>()).map(Block))
}

pub(crate) fn deserialize<'de, T: Plain, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(Blocks(PhantomData))
}

struct Block<'a, T>(&'a [T]);

impl<T: Plain> Serialize for Block<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = vec![0; size_of_val(self.0)];
        self.0
            .iter()
            .zip(bytes.chunks_exact_mut(size_of::<T>()))
            .for_each(|(value, bytes)| value.write(bytes));
        serializer.serialize_bytes(&bytes)
    }
}

struct Blocks<T>(PhantomData<T>);

impl<'de, T: Plain> Visitor<'de> for Blocks<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("blocks of numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut blocks: A) -> Result<Vec<T>, A::Error> {
        let mut values = Vec::new();
        while blocks.next_element_seed(Append(&mut values))?.is_some() {}
        Ok(values)
    }
}

/// Reads one block onto the end of the values.
struct Append<'a, T>(&'a mut Vec<T>);

impl<'de, T: Plain> DeserializeSeed<'de> for Append<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl<'de, T: Plain> Visitor<'de> for Append<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a block of whole numbers")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<(), E> {
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(E::invalid_length(bytes.len(), &self));
        }
        self.0.extend(bytes.chunks_exact(size_of::<T>()).map(T::read));
        Ok(())
    }

    /// A text format has its bytes as a list.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let bytes = std::iter::from_fn(|| list.next_element().transpose());
        self.visit_bytes(&bytes.collect::<Result<Vec<u8>, _>>()?)
    }
}
