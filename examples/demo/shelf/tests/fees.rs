#[test]
fn charges_ten_a_day() {
    assert_eq!(shelf::late_fee(3), 30);
}

#[test]
fn charges_nothing_on_time() {
    assert_eq!(shelf::late_fee(0), 0);
}
