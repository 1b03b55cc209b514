package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// HasTenants reports whether the file has a tenants key, even an empty one, so that HTTP needs a key.
func (c *Config) HasTenants() bool { return c.Proxy.Tenants != nil }

// TenantNames lists the configured tenants in order.
func (c *Config) TenantNames() []string { return slices.Sorted(maps.Keys(c.Proxy.Tenants)) }

// CheckTenant says what is wrong with a tenant's name that a person gave.
func (c *Config) CheckTenant(name string) error {
	if _, known := c.Proxy.Tenants[name]; known {
		return nil
	}
	if len(c.Proxy.Tenants) == 0 {
		return fmt.Errorf("there is no tenant %q, since %s has none; add it under tenants", name, c.Path)
	}
	return fmt.Errorf("there is no tenant %q in %s; it has %s", name, c.Path, strings.Join(c.TenantNames(), ", "))
}
