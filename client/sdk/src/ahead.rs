//! Using a second core to get items ready while the first stores them.

use std::sync::mpsc;

/// Fewer items than this are not worth a thread.
const PORTION: usize = 128;
const READY: usize = 3;

/// Gives `take` what `prepare` makes of each item, in order.
pub(crate) fn ahead<T: Send, U: Send, E: Send>(
    items: Vec<T>,
    prepare: impl Fn(T) -> U + Send,
    mut take: impl FnMut(U) -> Result<(), E>,
) -> Result<(), E> {
    if items.len() < PORTION {
        return items.into_iter().map(prepare).try_for_each(take);
    }
    let make = move |give: Give<'_, Vec<U>>| {
        let mut prepared = items.into_iter().map(prepare).peekable();
        while prepared.peek().is_some() && give(prepared.by_ref().take(PORTION).collect()) {}
        Ok(())
    };
    alongside(make, |portion| portion.into_iter().try_for_each(&mut take))
}

/// Hands over an item. It says false once the taker has failed.
pub(crate) type Give<'a, T> = &'a dyn Fn(T) -> bool;

/// Runs `make` on another thread, and `take` on each item that it gives. If both fail, the error is `take`'s.
pub(crate) fn alongside<T: Send, E: Send>(
    make: impl FnOnce(Give<'_, T>) -> Result<(), E> + Send,
    take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let (sender, items) = mpsc::sync_channel(READY);
    std::thread::scope(|threads| {
        let making = threads.spawn(move || make(&|item| sender.send(item).is_ok()));
        items.into_iter().try_for_each(take)?;
        making.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
