#!/bin/sh
# Install as /usr/local/sbin/enricher. It runs a command as the services' user, with their settings and password,
# so that root leaves no files behind that they cannot use.
set -eu

export ENRICHER_CONFIG=/etc/enricher/config.toml
export NUMBA_CACHE_DIR=/var/cache/enricher/numba XDG_CACHE_HOME=/var/cache/enricher
if [ -f /etc/credstore/solr-password ]; then
    ENRICHER_SOLR_PASSWORD=$(cat /etc/credstore/solr-password)
    export ENRICHER_SOLR_PASSWORD
fi
umask 0027
exec runuser --user enricher -- /opt/enricher/bin/enricher "$@"
