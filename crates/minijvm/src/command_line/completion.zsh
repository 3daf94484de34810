#compdef minijvm
if [[ $PREFIX == -* ]]; then
    compadd -- @FLAGS@
else
    _files
fi
