//! Hashes any serializable value, with the same result on every target.
//!
//! Using serde ensures that a new field is hashed automatically. Existing binary formats are
//! unsuitable, because signed zeros and NaN bits differ between targets for equal states.

use serde::Serialize;
use serde::ser;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Hashes `value` with `salt`. Type and field names are not hashed; field and variant order are.
///
/// # Panics
/// If `value` contains a map or a sequence of unknown length. Use a sorted `Vec` instead.
#[inline]
pub fn hash_value<T: Serialize + ?Sized>(salt: u64, value: &T) -> u64 {
    let mut serializer = HashSerializer { seed: salt, word_count: 0, buffer: [[0; 8]; _] };
    value
        .serialize(&mut serializer)
        .expect("hashed state must contain no map and no sequence of unknown length");
    serializer.hash_buffer()
}

/// A serializer that hashes its input. It pads each number to one 64-bit word, because packing
/// smaller numbers together would take longer than hashing the padding.
struct HashSerializer {
    seed: u64,
    word_count: usize,
    buffer: [[u8; 8]; 16],
}

type HashResult<T = ()> = Result<T, std::fmt::Error>;

impl HashSerializer {
    /// Hashes the buffer. Inlining makes `word_count` a constant, so the words stay in registers.
    #[inline(always)]
    fn hash_buffer(&self) -> u64 {
        xxh3_64_with_seed(self.buffer[..self.word_count].as_flattened(), self.seed)
    }

    #[cold]
    fn flush(&mut self) {
        (self.seed, self.word_count) = (self.hash_buffer(), 0);
    }

    #[inline(always)]
    fn write_word(&mut self, word: u64) -> HashResult {
        if self.word_count >= self.buffer.len() {
            self.flush();
        }
        self.buffer[self.word_count] = word.to_le_bytes();
        self.word_count += 1;
        Ok(())
    }

    #[inline]
    fn begin_compound(&mut self, tag: u64) -> HashResult<&mut Self> {
        self.write_word(tag).map(|()| self)
    }
}

macro_rules! impl_serialize_integers {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> HashResult {
            self.write_word(value as u64)
        }
    )*};
}

macro_rules! impl_serialize_floats {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> HashResult {
            // Adding zero turns -0 into +0.
            let bits = if value.is_nan() { !0 } else { (value + 0.0).to_bits() };
            self.write_word(bits.into())
        }
    )*};
}

impl ser::Serializer for &mut HashSerializer {
    type Ok = ();
    type Error = std::fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = ser::Impossible<(), std::fmt::Error>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    impl_serialize_integers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    impl_serialize_integers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    impl_serialize_floats!(serialize_f32: f32, serialize_f64: f64);

    #[inline]
    fn serialize_bool(self, value: bool) -> HashResult {
        self.write_word(value.into())
    }
    fn serialize_char(self, value: char) -> HashResult {
        self.serialize_u32(value.into())
    }
    fn serialize_str(self, value: &str) -> HashResult {
        self.serialize_bytes(value.as_bytes())
    }
    fn serialize_bytes(self, value: &[u8]) -> HashResult {
        self.begin_compound(value.len() as u64)?.write_word(xxh3_64_with_seed(value, 0))
    }
    #[inline]
    fn serialize_none(self) -> HashResult {
        self.write_word(0)
    }
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> HashResult {
        self.write_word(1)?;
        value.serialize(self)
    }
    fn serialize_unit(self) -> HashResult {
        Ok(())
    }
    fn serialize_unit_struct(self, _: &str) -> HashResult {
        Ok(())
    }
    #[inline]
    fn serialize_unit_variant(self, _: &str, index: u32, _: &str) -> HashResult {
        self.serialize_u32(index)
    }
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> HashResult {
        value.serialize(self)
    }
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        _: &str,
        value: &T,
    ) -> HashResult {
        value.serialize(self.begin_compound(index.into())?)
    }
    fn serialize_seq(self, length: Option<usize>) -> HashResult<Self> {
        self.begin_compound(length.ok_or(std::fmt::Error)? as u64)
    }
    #[inline]
    fn serialize_tuple(self, _: usize) -> HashResult<Self> {
        Ok(self)
    }
    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> HashResult<Self> {
        Ok(self)
    }
    fn serialize_tuple_variant(self, _: &str, index: u32, _: &str, _: usize) -> HashResult<Self> {
        self.begin_compound(index.into())
    }
    fn serialize_map(self, _: Option<usize>) -> HashResult<Self::SerializeMap> {
        // A map's iteration order is not part of its value, so hashed state must use sorted lists
        // instead.
        Err(std::fmt::Error)
    }
    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> HashResult<Self> {
        Ok(self)
    }
    fn serialize_struct_variant(self, _: &str, index: u32, _: &str, _: usize) -> HashResult<Self> {
        self.begin_compound(index.into())
    }
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! impl_serialize_compounds {
    ($($trait:ident::$method:ident($($key:ty)?)),*) => {$(
        impl ser::$trait for &mut HashSerializer {
            type Ok = ();
            type Error = std::fmt::Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> HashResult {
                value.serialize(&mut **self)
            }

            #[inline]
            fn end(self) -> HashResult {
                Ok(())
            }
        }
    )*};
}

impl_serialize_compounds!(
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&'static str),
    SerializeStructVariant::serialize_field(&'static str)
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hash_ignores_sign_of_zero_and_nan_bits() {
        assert_eq!(hash_value(0, &0.0_f64), hash_value(0, &-0.0_f64));
        assert_eq!(hash_value(0, &f32::NAN), hash_value(0, &-f32::NAN));
    }

    #[test]
    fn hash_detects_minimal_changes() {
        assert_ne!(hash_value(0, &1.0_f64), hash_value(0, &1.0_f64.next_up()));
        assert_ne!(hash_value(0, &(vec![1], vec![2, 3])), hash_value(0, &(vec![1, 2], vec![3])));
        assert_ne!(hash_value(0, &None::<u8>), hash_value(0, &Some(0_u8)));
        let hash_long_sequence = |set_index: usize| {
            hash_value(0, &Vec::from_iter((0..70).map(|index| index == set_index)))
        };
        assert_eq!(
            std::collections::BTreeSet::from_iter((0..=70).map(hash_long_sequence)).len(),
            71
        );
        assert_ne!(hash_value(1, &7), hash_value(2, &7));
    }
}
