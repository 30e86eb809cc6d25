//! Storage for one value of any type, in place if it is small.
//!
//! A box of a trait object takes a virtual call to learn its type, and another to be dropped. Here
//! each is one load, which matters because every erased step does both many times.

use crate::value::{Erased, Value};
use std::any::TypeId;
use std::cell::UnsafeCell;
use std::mem::{MaybeUninit, needs_drop};

/// Holds a `T` if that [`fits`], and otherwise a `Box<T>`.
type Space = MaybeUninit<[usize; 4]>;

const fn fits<T>() -> bool {
    size_of::<T>() <= size_of::<Space>() && align_of::<T>() <= align_of::<Space>()
}

/// What a cell knows of the type in its space.
struct Table {
    id: TypeId,
    erased: unsafe fn(*mut Space) -> *mut dyn Erased,
    drop: Option<unsafe fn(*mut Space)>,
}

/// Where the value is. `space` must hold a `T`.
#[inline(always)]
unsafe fn locate<T>(space: *mut Space) -> *mut T {
    // SAFETY: a box has the layout of its pointer.
    if fits::<T>() { space.cast() } else { unsafe { *space.cast::<*mut T>() } }
}

/// Drops the `T` that `space` must hold.
unsafe fn release<T>(space: *mut Space) {
    // SAFETY: this undoes `Cell::new`.
    unsafe {
        if fits::<T>() {
            space.cast::<T>().drop_in_place()
        } else {
            space.cast::<Box<T>>().drop_in_place()
        }
    }
}

/// One value. Its `space` always holds the type that its `table` describes.
#[repr(C)]
pub(crate) struct Cell {
    /// The value may have interior mutability.
    space: UnsafeCell<Space>,
    table: &'static Table,
}

// SAFETY: every `Value` is `Send` and `Sync`.
unsafe impl Sync for Cell {}

impl Cell {
    #[inline(always)]
    pub fn new<T: Value>(value: T) -> Self {
        let table = &const {
            Table {
                id: TypeId::of::<T>(),
                // SAFETY: its caller promises the same.
                erased: |space| unsafe { locate::<T>(space) },
                drop: if needs_drop::<T>() || !fits::<T>() { Some(release::<T>) } else { None },
            }
        };
        let mut space = Space::uninit();
        // SAFETY: what is written fits.
        unsafe {
            if const { fits::<T>() } {
                space.as_mut_ptr().cast::<T>().write(value);
            } else {
                space.as_mut_ptr().cast::<Box<T>>().write(Box::new(value));
            }
        }
        Self { space: UnsafeCell::new(space), table }
    }

    #[inline(always)]
    fn find<T: Value>(&self) -> Option<*mut T> {
        // SAFETY: the space holds a `T`.
        (self.table.id == TypeId::of::<T>()).then(|| unsafe { locate(self.space.get()) })
    }

    #[inline(always)]
    pub fn get<T: Value>(&self) -> Option<&T> {
        // SAFETY: the cell owns the value, and is borrowed for as long.
        self.find().map(|value| unsafe { &*value })
    }

    #[inline(always)]
    pub fn get_mut<T: Value>(&mut self) -> Option<&mut T> {
        // SAFETY: likewise, and exclusively.
        self.find().map(|value| unsafe { &mut *value })
    }

    #[inline(always)]
    pub fn erased(&self) -> &dyn Erased {
        // SAFETY: the table is that of the value, which the cell owns.
        unsafe { &*(self.table.erased)(self.space.get()) }
    }
}

impl Drop for Cell {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(release) = self.table.drop {
            // SAFETY: the table is that of the value, which is not used again.
            // Dropping a copy keeps the cell's address secret, so it can live in registers.
            unsafe { release(&mut { *self.space.get_mut() }) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
    #[repr(align(32))]
    struct Aligned(Arc<u8>);

    fn keep<T: Value>(first: T, second: T) {
        let mut moved = vec![Cell::new(first.clone())];
        let mut cell = moved.remove(0);
        assert_eq!((cell.get(), cell.get::<char>()), (Some(&first), None));
        assert!(std::ptr::from_ref(cell.get::<T>().unwrap()).is_aligned());
        *cell.get_mut().unwrap() = second.clone();
        assert_eq!(format!("{:?}", cell.erased()), format!("{second:?}"));
    }

    #[test]
    fn values_of_every_layout_are_kept_and_dropped_once() {
        let (one, two) = (Arc::new(1u8), Arc::new(2u8));
        keep((), ());
        keep([1u64; 4], [2; 4]);
        keep([1u64; 5], [2; 5]);
        keep(one.clone(), two.clone());
        keep((one.clone(), [1u64; 4]), (two.clone(), [2; 4]));
        keep(Aligned(one.clone()), Aligned(two.clone()));
        assert_eq!([&one, &two].map(Arc::strong_count), [1, 1]);
    }
}
