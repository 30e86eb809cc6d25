//! Plain data, with its type or without.

use crate::erased::Cell;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, ser::Error};
use std::any::{Any, type_name};
use std::hash::{Hash, Hasher};
use std::{borrow::Cow, fmt};

/// Plain data that an engine may copy, compare and show.
pub trait Value: Clone + Eq + Hash + fmt::Debug + Serialize + Send + Sync + 'static {}
impl<T: Clone + Eq + Hash + fmt::Debug + Serialize + Send + Sync + 'static> Value for T {}

/// A [`Value`] that can cross a real network.
pub trait Wire: Value + DeserializeOwned {}
impl<T: Value + DeserializeOwned> Wire for T {}

/// A state, message, request or indication whose type is known only at run time. It prints,
/// compares and turns into JSON as the value inside does.
///
/// In a binary format it travels as bytes, and is decoded by whoever knows its type.
pub struct AnyValue(Cell);

/// Any [`Value`], borrowed without its type.
pub trait Data: Any + fmt::Debug + erased_serde::Serialize + Send + Sync {}
impl<T: Value> Data for T {}
erased_serde::serialize_trait_object!(Data);

impl dyn Data {
    /// `value` or, if it is an [`AnyValue`], what that holds.
    pub fn of(value: &impl Value) -> &Self {
        match (value as &dyn Any).downcast_ref::<AnyValue>() {
            Some(erased) => erased.0.erased(),
            None => value,
        }
    }

    /// The value, if it is a `T`.
    pub fn downcast_ref<T: Value>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// The value, which must be a `T`.
    pub fn get<T: Value>(&self) -> &T {
        self.downcast_ref().unwrap_or_else(|| mistaken(type_name::<T>(), &self))
    }
}

pub(crate) trait Erased: Data {
    fn duplicate(&self) -> AnyValue;
    fn equals(&self, other: &AnyValue) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
    fn encode(&self) -> postcard::Result<Vec<u8>>;
}

impl<T: Value> Erased for T {
    fn duplicate(&self) -> AnyValue {
        AnyValue::new(self.clone())
    }

    fn equals(&self, other: &AnyValue) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }

    fn encode(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Undecoded(Vec<u8>);

impl AnyValue {
    /// Erases the type of `value`. An erased value stays as it is.
    #[inline]
    pub fn new<T: Value>(value: T) -> Self {
        let mut slot = Some(value);
        if let Some(erased) = (&mut slot as &mut dyn Any).downcast_mut::<Option<Self>>() {
            return erased.take().expect("just put there");
        }
        Self(Cell::new(slot.expect("just put there")))
    }

    /// The value inside, if it is a `T`.
    #[inline]
    pub fn downcast_ref<T: Value>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref().or_else(|| self.0.get())
    }

    /// The value inside, which must be a `T`.
    #[inline]
    pub fn get<T: Value>(&self) -> &T {
        let Some(value) = self.downcast_ref() else { mistaken(type_name::<T>(), self) };
        value
    }

    /// The value inside, which must be a `T`.
    #[inline]
    pub fn get_mut<T: Value>(&mut self) -> &mut T {
        let value = match (self as &dyn Any).is::<T>() {
            true => (self as &mut dyn Any).downcast_mut(),
            false => self.0.get_mut(),
        };
        let Some(value) = value else { mistaken(type_name::<T>(), &"the value") };
        value
    }

    /// The value inside, which must be a `T` or the bytes of one.
    #[inline(always)]
    pub fn decoded<T: Wire>(&self) -> Cow<'_, T> {
        match self.downcast_ref() {
            Some(value) => Cow::Borrowed(value),
            None => Cow::Owned(self.decode()),
        }
    }

    /// A hash that is the same for a value and for the bytes that it travels as.
    pub fn digest(&self) -> u64 {
        let mut hasher = std::hash::DefaultHasher::new();
        hasher.write(&postcard::to_stdvec(self).unwrap_or_default());
        hasher.finish()
    }

    #[cold]
    #[inline(never)]
    fn decode<T: Wire>(&self) -> T {
        match postcard::from_bytes(&self.get::<Undecoded>().0) {
            Ok(value) => value,
            Err(cause) => mistaken(type_name::<T>(), &cause),
        }
    }
}

#[cold]
fn mistaken(wanted: &str, found: &dyn fmt::Debug) -> ! {
    panic!("{found:?} is no {wanted}")
}

impl Default for AnyValue {
    #[inline]
    fn default() -> Self {
        Self::new(())
    }
}

impl Clone for AnyValue {
    #[inline]
    fn clone(&self) -> Self {
        Erased::duplicate(self.0.erased())
    }
}

impl Eq for AnyValue {}
impl PartialEq for AnyValue {
    fn eq(&self, other: &Self) -> bool {
        Erased::equals(self.0.erased(), other)
    }
}

impl Hash for AnyValue {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Erased::feed(self.0.erased(), hasher);
    }
}

impl fmt::Debug for AnyValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.erased().fmt(f)
    }
}

impl Serialize for AnyValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            erased_serde::serialize(self.0.erased(), serializer)
        } else if let Some(Undecoded(bytes)) = self.downcast_ref() {
            serializer.serialize_bytes(bytes)
        } else {
            serializer.serialize_bytes(&Erased::encode(self.0.erased()).map_err(S::Error::custom)?)
        }
    }
}

impl<'de> Deserialize<'de> for AnyValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|bytes| Self::new(Undecoded(bytes)))
    }
}
