//! Results in one form, so that an operator's can be compared with its twin's.

use striate_kernel::{Bitmap, Buffer, BufferMut, Nesting, Value, Vector};

pub trait Plain {
    fn plain(self) -> Vec<Value>;
}

impl Plain for Vector {
    fn plain(self) -> Vec<Value> {
        self.to_values()
    }
}

impl Plain for Bitmap {
    fn plain(self) -> Vec<Value> {
        Vector::new(self).plain()
    }
}

impl Plain for Nesting {
    fn plain(self) -> Vec<Value> {
        self.offsets().plain()
    }
}

impl Plain for Buffer<u32> {
    fn plain(self) -> Vec<Value> {
        self.iter().map(|&number| i64::from(number).into()).collect()
    }
}

impl Plain for BufferMut<u8> {
    fn plain(self) -> Vec<Value> {
        self.iter().map(|&number| i64::from(number).into()).collect()
    }
}

/// A twin's bytes, indices or offsets.
pub struct Unsigned<T>(pub Vec<T>);

impl<T: Into<i64>> Plain for Unsigned<T> {
    fn plain(self) -> Vec<Value> {
        self.0.into_iter().map(|number| number.into().into()).collect()
    }
}

impl<T: Into<Value>> Plain for Vec<T> {
    fn plain(self) -> Vec<Value> {
        self.into_iter().map(Into::into).collect()
    }
}
