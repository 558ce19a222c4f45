// Package stale deals with a cache that is behind: it tells the errors that say only that, and remembers our own writes
// meanwhile. The event that brings the cache up to date brings another reconcile, so neither needs a retry.
package stale

import apierrors "k8s.io/apimachinery/pkg/api/errors"

// Ignore drops a conflict, and the error that an object is gone.
func Ignore(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IgnoreOnCreate also drops the error that an object exists.
func IgnoreOnCreate(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return Ignore(err)
}
