grammar Sums;

program: statement+ EOF;
statement: NAME '=' value ';' | value ';';
value: <assoc=right> value '^' value | '-' value | value ('*' | '/') value | value ('+' | '-') value
    | NAME '(' (value (',' value)*)? ')' | '(' value ')' | NAME | NUMBER;

NAME: [a-z]+;
NUMBER: [0-9]+ ('.' [0-9]+)?;
SPACE: [ \n]+ -> skip;
