package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"codemode/proxy/downstream"
)

// TLSConfig reads a source's certificate files. It returns nil when there are none.
func TLSConfig(files downstream.TLS) (*tls.Config, error) {
	if files == (downstream.TLS{}) {
		return nil, nil
	}
	config := new(tls.Config)
	if files.CA != "" {
		authorities, err := os.ReadFile(files.CA)
		if err != nil {
			return nil, fmt.Errorf("cannot read tlsCa: %w", err)
		}
		system, _ := x509.SystemCertPool() // a bare container has none
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !config.RootCAs.AppendCertsFromPEM(withoutBOM(authorities)) {
			return nil, fmt.Errorf("tlsCa: %s holds no certificate in PEM form, which starts with -----BEGIN CERTIFICATE-----", files.CA)
		}
	}
	if files.Cert == "" {
		return config, nil
	}
	// The files are read for each handshake, since short-lived certificates are replaced in place.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return clientCertificate(files) }
	_, err := clientCertificate(files)
	return config, err
}

func clientCertificate(files downstream.TLS) (*tls.Certificate, error) {
	cert, err := os.ReadFile(files.Cert)
	if err != nil {
		return nil, fmt.Errorf("cannot read tlsCert: %w", err)
	}
	key, err := os.ReadFile(cmp.Or(files.Key, files.Cert))
	if err != nil {
		return nil, fmt.Errorf("cannot read tlsKey: %w", err)
	}
	pair, err := tls.X509KeyPair(withoutBOM(cert), withoutBOM(key))
	if err != nil {
		return nil, fmt.Errorf("tlsCert and tlsKey must be a certificate and its key, in PEM form and with no password: %w", err)
	}
	return &pair, nil
}

func withoutBOM(file []byte) []byte { return []byte(strings.TrimPrefix(string(file), "\uFEFF")) }

// withTLSAdvice names the setting that would mend a failed handshake.
func withTLSAdvice(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; if a private authority signed it, set the server's tlsCa to that authority's file", err)
	}
	if RefusedHandshake(err) {
		return fmt.Errorf("%w; if the server wants a client certificate, check its tlsCert and tlsKey", err)
	}
	return err
}

// RefusedHandshake reports whether a server turned down our certificate, or the lack of one. In
// TLS 1.3 that shows only after the request was written, though the server has not read it.
func RefusedHandshake(err error) bool {
	// crypto/tls has no exported type for the alerts that it receives.
	_, alert, found := strings.Cut(err.Error(), "remote error: tls: ")
	return found && (strings.Contains(alert, "certificate") || strings.Contains(alert, "handshake failure"))
}
