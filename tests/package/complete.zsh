# Types a line and Tab into a real zsh, and prints the completed line.
# Usage: zsh complete.zsh FUNCTION_FOLDER LINE
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell 'show() { print "<<""$BUFFER"">>"; exit }; zle -N show; bindkey "^T" show; print RE""ADY'
zpty -r shell output '*READY*'
zpty -n -w shell "$2"$'\t\C-T'
zpty -r shell output '*<<*>>*'
print -r -- "${${output##*<<}%%>>*}"
