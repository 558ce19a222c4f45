// Package stale tells the errors that only say that a cache is behind. The event that brings the cache up to date
// brings another reconcile, so they need no retry.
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
