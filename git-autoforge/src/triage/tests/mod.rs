mod diagnosis;
mod verdict;
