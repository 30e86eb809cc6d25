//! What messages are counted as.

use serde::ser::{self, Impossible, Serialize};

/// A class of messages, by default an enum's variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}")]
pub struct Kind {
    /// A small number that no other kind of the same program has.
    pub index: u32,
    /// What reports call it.
    pub name: &'static str,
    /// The layer or stage that sends it; empty for the algorithm itself.
    pub part: &'static str,
}

impl Kind {
    /// The variant of `message`, or the name of its type if it is no enum.
    #[inline]
    pub fn of(message: &impl Serialize) -> Self {
        // Serde knows the variant. The probe stops at once, and compiles to reading the tag.
        let Err(kind) = message.serialize(Probe);
        kind
    }

    /// This kind as the `branch`th of a wrapper's `branches` sources of messages.
    #[inline]
    pub fn within(self, branch: u32, branches: u32) -> Self {
        Self { index: self.index * branches + branch, ..self }
    }

    /// Charged to `part`, unless an inner part has claimed it.
    #[inline]
    pub fn charged_to(self, part: &'static str) -> Self {
        if self.part.is_empty() { Self { part, ..self } } else { self }
    }
}

const UNNAMED: &str = "Message";

impl ser::Error for Kind {
    fn custom<T>(_: T) -> Self {
        Kind { index: 0, name: UNNAMED, part: "" }
    }
}

struct Probe;
type Never = std::convert::Infallible;

macro_rules! probe {
    ($($method:ident$(<$generic:ident>)?($($name:tt: $type:ty),*) -> $ok:ty = $index:expr, $kind:expr;)*) => {$(
        #[inline(always)]
        fn $method$(<$generic: ?Sized + Serialize>)?(self, $($name: $type),*) -> Result<$ok, Kind> {
            Err(Kind { index: $index, name: $kind, part: "" })
        }
    )*};
    ($($method:ident($type:ty))*) => { probe!($($method(_: $type) -> Never = 0, UNNAMED;)*); };
}

type Name = &'static str;
type Compound = Impossible<Never, Kind>;

impl ser::Serializer for Probe {
    type Ok = Never;
    type Error = Kind;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    probe! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_f32(f32) serialize_f64(f64)
    }
    probe! {
        serialize_none() -> Never = 0, UNNAMED;
        serialize_some<T>(_: &T) -> Never = 0, UNNAMED;
        serialize_unit() -> Never = 0, UNNAMED;
        serialize_seq(_: Option<usize>) -> Compound = 0, UNNAMED;
        serialize_tuple(_: usize) -> Compound = 0, UNNAMED;
        serialize_map(_: Option<usize>) -> Compound = 0, UNNAMED;
        serialize_unit_struct(name: Name) -> Never = 0, name;
        serialize_newtype_struct<T>(name: Name, _: &T) -> Never = 0, name;
        serialize_tuple_struct(name: Name, _: usize) -> Compound = 0, name;
        serialize_struct(name: Name, _: usize) -> Compound = 0, name;
        serialize_unit_variant(_: Name, index: u32, name: Name) -> Never = index, name;
        serialize_newtype_variant<T>(_: Name, index: u32, name: Name, _: &T) -> Never = index, name;
        serialize_tuple_variant(_: Name, index: u32, name: Name, _: usize) -> Compound = index, name;
        serialize_struct_variant(_: Name, index: u32, name: Name, _: usize) -> Compound = index, name;
    }
}
