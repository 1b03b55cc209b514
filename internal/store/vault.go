package store

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"codemode/proxy"
	"codemode/proxy/pool"

	"github.com/gofrs/flock"
)

// Credentials returns a server's OAuth credentials, nil when none are kept, or pool.ErrOtherKey.
func (s *Store) Credentials(ctx context.Context, tenant, server string) ([]byte, error) {
	secret, _, err := s.unseal(ctx, tenant, server)
	return secret, err
}

// unseal returns the credentials, and their row as it is stored.
func (s *Store) unseal(ctx context.Context, tenant, server string) (secret, sealed []byte, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT sealed FROM credentials WHERE tenant = $1 AND server = $2`, tenant, server).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	box, err := s.cipher(tenant, server)
	if err != nil {
		return nil, nil, err
	}
	if secret, err = box.Open(nil, nil, sealed, nil); err != nil {
		return nil, sealed, pool.ErrOtherKey
	}
	return secret, sealed, nil
}

// SwapCredentials keeps secret, encrypted, if the credentials are still old, and reports whether it
// did. Credentials that cannot be decrypted count as none.
func (s *Store) SwapCredentials(ctx context.Context, tenant, server string, old, secret []byte) (bool, error) {
	current, sealed, err := s.unseal(ctx, tenant, server)
	if err != nil && !errors.Is(err, pool.ErrOtherKey) {
		return false, err
	}
	if !bytes.Equal(current, old) {
		return false, nil
	}
	box, err := s.cipher(tenant, server)
	if err != nil {
		return false, err
	}
	next := box.Seal(nil, nil, secret, nil)
	if sealed == nil {
		return s.changed(ctx, `INSERT INTO credentials (tenant, server, sealed) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, tenant, server, next)
	}
	return s.changed(ctx, `UPDATE credentials SET sealed = $1 WHERE tenant = $2 AND server = $3 AND sealed = $4`, next, tenant, server, sealed)
}

// AllCredentials implements proxy.SignInStore.
func (s *Store) AllCredentials(ctx context.Context) (all []proxy.StoredCredentials, err error) {
	sealed, err := queryAll(ctx, s, func(r row) (c proxy.StoredCredentials, err error) {
		err = r.Scan(&c.Owner, &c.Server, &c.Secret)
		return c, err
	}, `SELECT tenant, server, sealed FROM credentials`)
	if err != nil {
		return nil, err
	}
	for _, c := range sealed {
		box, err := s.cipher(c.Owner, c.Server)
		if err != nil {
			return nil, err
		}
		if c.Secret, err = box.Open(nil, nil, c.Secret, nil); err == nil {
			all = append(all, c)
		}
	}
	return all, nil
}

// DeleteCredentials implements proxy.SignInStore.
func (s *Store) DeleteCredentials(ctx context.Context, owner, server string) error {
	return s.exec(ctx, `DELETE FROM credentials WHERE tenant = $1 AND server = $2`, owner, server)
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
