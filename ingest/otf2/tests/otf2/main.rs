mod damage;
mod rules;
mod samples;
mod support;
mod writer;
