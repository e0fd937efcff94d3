//! Splits shell text into its simple commands. It runs and expands nothing.

#[derive(Debug, PartialEq)]
pub enum Token {
    /// Its words as they are written, with their quotes.
    Command(Vec<String>),
    Open,
    Close,
}

pub fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut words, mut rest) = (Vec::new(), Vec::new(), text);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        let skipped = match rest.chars().next() {
            _ if rest.starts_with("\\\n") => 2,
            Some('#') => rest.find('\n').unwrap_or(rest.len()),
            end @ (None | Some(';' | '&' | '|' | '\n' | '(' | ')')) => {
                end_command(std::mem::take(&mut words), &mut tokens);
                match end {
                    None => return tokens,
                    Some('(') => tokens.push(Token::Open),
                    Some(')') => tokens.push(Token::Close),
                    Some(_) => {}
                }
                1
            }
            Some(_) => {
                let length = word_length(rest);
                words.push(rest[..length].to_owned());
                length
            }
        };
        rest = &rest[skipped..];
    }
}

fn end_command(mut words: Vec<String>, tokens: &mut Vec<Token>) {
    let keywords = ["do", "then", "else", "if", "{", "!", "exec"];
    words.drain(..words.iter().take_while(|word| keywords.contains(&word.as_str())).count());
    // `output=$(command)` only runs a command and keeps what it prints.
    let captured = match &words[..] {
        [only] if is_assignment(only) => {
            only.split_once("=$(").and_then(|it| it.1.strip_suffix(')'))
        }
        _ => None,
    };
    match captured {
        Some(command) => tokens.extend(self::tokens(command)),
        None if words.is_empty() => {}
        None => tokens.push(Token::Command(words)),
    }
}

fn word_length(text: &str) -> usize {
    // What would close each quote or substitution that is open.
    let (mut open, mut previous, mut chars) = (Vec::new(), ' ', text.char_indices());
    while let Some((index, c)) = chars.next() {
        match (open.last(), c) {
            (Some(closer), _) if *closer == c => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '(') if previous == '$' => open.push(')'),
            (_, '"' | '`') => open.push(c),
            (Some('"'), _) => {}
            (_, '\'') => open.push(c),
            (Some(_), '(') => open.push(')'),
            (None, '&') if previous == '>' => {}
            (None, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')') => return index,
            _ => {}
        }
        previous = c;
    }
    text.len()
}

pub fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

pub fn unquoted(word: &str) -> String {
    shlex::split(word).map_or_else(|| word.to_owned(), |parts| parts.join(" "))
}
