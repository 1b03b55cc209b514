package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"codemode/proxy"
)

// Credentials returns a server's OAuth credentials, nil when none are kept, or proxy.ErrOtherKey.
func (s *Store) Credentials(ctx context.Context, tenant, server string) ([]byte, error) {
	sealed, err := queryOne(ctx, s, func(r row) (sealed []byte, err error) {
		err = r.Scan(&sealed)
		return sealed, err
	}, `SELECT sealed FROM credentials WHERE tenant = $1 AND server = $2`, tenant, server)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	box, err := s.cipher(tenant, server)
	if err != nil {
		return nil, err
	}
	secret, err := box.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, proxy.ErrOtherKey
	}
	return secret, nil
}

// SaveCredentials keeps a server's OAuth credentials encrypted, or removes them when secret is empty.
func (s *Store) SaveCredentials(ctx context.Context, tenant, server string, secret []byte) error {
	if len(secret) == 0 {
		return s.exec(ctx, `DELETE FROM credentials WHERE tenant = $1 AND server = $2`, tenant, server)
	}
	box, err := s.cipher(tenant, server)
	if err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO credentials (tenant, server, sealed) VALUES ($1, $2, $3)
		ON CONFLICT (tenant, server) DO UPDATE SET sealed = excluded.sealed`, tenant, server, box.Seal(nil, nil, secret, nil))
}

// cipher is AES-GCM with a key for one row alone, so that a row copied to another tenant is useless.
func (s *Store) cipher(tenant, server string) (cipher.AEAD, error) {
	secret := []byte(s.options.SecretKey)
	if len(secret) == 0 {
		var err error
		if secret, err = keyFile(filepath.Join(s.options.DataDir, "secret.key")); err != nil {
			return nil, fmt.Errorf("cannot use the key file: %w; mend it, or set secretKey", err)
		}
	}
	key, err := hkdf.Key(sha256.New, secret, nil, fmt.Sprintf("credentials %q %q", tenant, server), 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// keyFile reads the key, and makes it first if there is none. Of several processes that do so at
// once, all end up with the same key.
func keyFile(path string) ([]byte, error) {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	key, err := os.ReadFile(path)
	if len(key) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return key, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	key = []byte(rand.Text() + rand.Text())
	_, err = file.Write(key)
	return key, errors.Join(err, file.Sync(), file.Close())
}
