//! A queue that is one slice. For a record's few steps, the wrapping of a `VecDeque` is a large part of the cost.

pub(super) struct Fifo<T> {
    items: Vec<T>,
    /// How many of the first items have left.
    gone: usize,
}

impl<T> Default for Fifo<T> {
    fn default() -> Self {
        Self { items: Vec::new(), gone: 0 }
    }
}

impl<T> Fifo<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn insert(&mut self, position: usize, item: T) {
        self.items.insert(self.gone + position, item);
    }

    /// Oldest first.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items[self.gone..]
    }

    #[inline]
    pub fn newest(&mut self) -> Option<&mut T> {
        self.items.last_mut()
    }

    pub fn drop_oldest(&mut self, count: usize) {
        self.gone += count;
        // So no more items are ever moved than have left, and the last item has never left.
        if 2 * self.gone >= self.items.len() {
            self.items.drain(..std::mem::take(&mut self.gone));
        }
    }
}
