use crate::{command_in, jeton_in, ran};

#[test]
fn where_there_are_snaps_the_page_goes_to_a_visible_folder_of_the_home() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    jeton_in(home, "run echo ring:3 --trace echo.jsonl");
    std::fs::create_dir(home.join("snap")).unwrap();
    let page = home.join("jeton-pages/echo.jsonl.html");
    for _ in 0..2 {
        let printed = ran(command_in(home, "view echo.jsonl").env("HOME", home)).stdout;
        assert_eq!(printed.trim(), page.to_str().unwrap());
    }
    assert!(std::fs::read_to_string(page).unwrap().starts_with("<!doctype html>"));
}
