# The start of a script that installs from a lock file. $folder is the overlay's, $program the package manager, and
# $requirement what the registry calls it. If PATH lacks the program, it gets a virtualenv of its own.
# $python is the interpreter to use, if one is known.
unset VIRTUAL_ENV CONDA_PREFIX
mkdir -p "$folder" || exit
[ -x "$python" ] || python=
# Poetry, PDM and Pipenv read neither PIP_CERT nor SSL_CERT_FILE. Pip's file may hold only one index's authority, so
# it is added to what is trusted otherwise.
if [ -n "$PIP_CERT$SSL_CERT_FILE" ]; then
	usual=${REQUESTS_CA_BUNDLE:-${CURL_CA_BUNDLE:-$SSL_CERT_FILE}}
	[ -n "$usual" ] || usual=$(cd "$folder" && python3 -c 'import ssl; print(ssl.get_default_verify_paths().cafile)')
	for file in "$usual" "$PIP_CERT"; do
		[ ! -f "$file" ] || sed -n '/-BEGIN .*CERTIFICATE-/,/-END /p' "$file"
	done >"$folder/authorities.pem"
	[ ! -s "$folder/authorities.pem" ] || export REQUESTS_CA_BUNDLE="$folder/authorities.pem"
fi
manager=$program
if ! "$program" --version >/dev/null 2>&1; then
	manager=$folder/manager/bin/$program
	# Away from the project, a version manager's python3 is the user's usual one.
	if ! (cd "$folder" && python3 -m venv manager &&
		manager/bin/pip install --quiet --disable-pip-version-check --no-compile "$requirement"); then
		echo "$program is not installed, and could not be fetched"
		exit 127
	fi
fi

# adopt takes the virtualenv that the package manager has made for the overlay's, with a fetched manager in it.
adopt() {
	for made in "$folder"/made/*/pyvenv.cfg; do
		[ ! -e "$made" ] || ln -s "${made%/*}" "$folder/venv" || return
	done
	[ "$manager" = "$program" ] || [ -e "$folder/venv/bin/$program" ] || ln -s "$manager" "$folder/venv/bin/$program"
}
