//! The arguments of a script or a function, as the variables `$1`, `$2` and `$@`.

use super::token::Word;
use crate::setup::stack::command::Variables;

pub fn among(variables: &Variables) -> Vec<Word> {
    let values = (1..).map_while(|number: u32| variables.get(&number.to_string()));
    values.map(|it| Word::plain(it)).collect()
}

pub fn set(arguments: &[Word], variables: &mut Variables) {
    variables.retain(|name, _| name != "@" && !matches!(name.parse::<u32>(), Ok(1..)));
    let known = (1..).zip(arguments).filter(|(_, word): &(u32, _)| word.unknown.is_none());
    variables.extend(known.map(|(number, word)| (number.to_string(), word.text.clone())));
    if !arguments.is_empty() {
        let texts = Vec::from_iter(arguments.iter().map(|word| word.text.as_str()));
        variables.insert("@".into(), texts.join(" "));
    }
}
