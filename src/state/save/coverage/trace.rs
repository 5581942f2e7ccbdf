//! A serializer that only notes which variants it meets.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::value::Error;
use serde::ser::{self, Serializer};

/// The names of the variants that have been met, by the name of their enum.
#[derive(Default)]
pub(super) struct Trace(pub BTreeMap<&'static str, BTreeSet<&'static str>>);

type Done<T = ()> = Result<T, Error>;

impl Trace {
    fn note(&mut self, name: &'static str, variant: &'static str) -> Done<&mut Self> {
        self.0.entry(name).or_default().insert(variant);
        Ok(self)
    }
}

/// Implements methods that have nothing to note, and give `$result`.
macro_rules! ignore {
    ($result:ty, $give:expr; $($method:ident($($param:ty),*))*) => {$(
        fn $method(self, $(_: $param),*) -> Done<$result> {
            Ok($give(self))
        }
    )*};
}

impl Serializer for &mut Trace {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = ser::Impossible<(), Error>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    ignore! { (), |_| ();
        serialize_bool(bool) serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_f32(f32)
        serialize_f64(f64) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8]) serialize_none()
        serialize_unit() serialize_unit_struct(&'static str)
    }
    ignore! { Self, std::convert::identity;
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(&'static str, usize)
        serialize_struct(&'static str, usize)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, name: &'static str, _: u32, variant: &'static str) -> Done {
        self.note(name, variant).map(drop)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Done {
        value.serialize(self.note(name, variant)?)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Done<Self> {
        self.note(name, variant)
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Done<Self> {
        self.note(name, variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Done<Self::SerializeMap> {
        Err(ser::Error::custom("a save has no maps"))
    }
}

/// Implements the traits for values with parts.
macro_rules! compounds {
    ($($name:ident::$method:ident($($key:ty)?))*) => {$(
        impl ser::$name for &mut Trace {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? part: &T) -> Done {
                part.serialize(&mut **self)
            }

            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element()
    SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field()
    SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(&'static str)
    SerializeStructVariant::serialize_field(&'static str)
}
