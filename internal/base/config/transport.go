package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"

	"crosstalk/canary"
)

var pemForm = single(typed("string"), func(text string) (canary.Secret, error) {
	if !strings.Contains(text, "-----BEGIN ") {
		return "", errors.New("is not PEM; give text that starts with -----BEGIN, or its path in the field's _file form")
	}
	return canary.Secret(text + "\n"), nil
})

var caForm = checked(pemForm, func(n *node, pem canary.Secret) {
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)) {
		n.fail("holds no readable certificate; give the authority's certificate, with its line breaks kept")
	}
})

var tlsForm = section(canary.Transport{}, func(t *canary.Transport) []field {
	return []field{
		bind("ca", &t.CA, caForm, "PEM certificates to trust besides the system's.").secret(),
		bind("cert", &t.ClientCert, pemForm, "The PEM client certificate.").secret(),
		bind("key", &t.ClientKey, pemForm, "The client certificate's PEM private key.").secret(),
	}
}, checkKeyPair)

// transportFields say how a target, a receiver or the heartbeat is reached.
func transportFields(t *canary.Transport, what string) []field {
	return []field{
		bind("tls", t, tlsForm, "A private authority and a client certificate."), // It sets all of t, so it comes first.
		bind("proxy", &t.Proxy, proxyURLForm, "The proxy to reach "+what+" through. The environment's is never used.").secret(),
	}
}

func checkKeyPair(n *node, t *canary.Transport) {
	if n.get("cert") == nil && n.get("key") == nil {
		return
	}
	const remedy = "a client certificate needs both cert and key"
	n.require("cert", remedy)
	n.require("key", remedy)
	if !n.usable() {
		return
	}
	if _, err := tls.X509KeyPair([]byte(t.ClientCert), []byte(t.ClientKey)); err != nil {
		n.failBy(n, "cert and key are not a pair; give the certificate and its own private key, without a passphrase")
	}
}
