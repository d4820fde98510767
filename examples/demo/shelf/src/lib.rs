/// The fee in cents for a book that is `days` late.
pub fn late_fee(days: u32) -> u32 {
    days * 10
}
