// RAII handles and error checks over libgit2.
#pragma once

#include "culprit/bisect/repository.hpp"

#include <git2.h>

#include <memory>

namespace culprit::bisect {

template <typename T, void (*Free)(T *)> class Handle {
public:
  operator T *() const { return object_.get(); } // NOLINT(google-explicit-constructor)

  /// Calls a libgit2 function whose first parameter receives the object, and returns its code.
  template <typename Function, typename... Args> int fill(Function function, Args &&...args) {
    T *object = nullptr;
    int code = function(&object, std::forward<Args>(args)...);
    object_.reset(object);
    return code;
  }

private:
  struct Deleter {
    void operator()(T *object) const { Free(object); }
  };
  std::unique_ptr<T, Deleter> object_;
};

using RepositoryHandle = Handle<git_repository, git_repository_free>;
using CommitHandle = Handle<git_commit, git_commit_free>;
using TreeHandle = Handle<git_tree, git_tree_free>;
using BlobHandle = Handle<git_blob, git_blob_free>;
using IndexHandle = Handle<git_index, git_index_free>;
using ConfigHandle = Handle<git_config, git_config_free>;

void start_libgit2();
std::string last_git_error();
/// Throws an Error that says what could not be done, if `code` is one.
void check(int code, std::string_view action);
git_oid oid_of(const Id &id);
Id id_of(const git_oid *oid);

struct Repository::Handles {
  RepositoryHandle user; ///< only for resolving names
  Handle<git_odb, git_odb_free> objects;
  RepositoryHandle store; ///< the same objects, with no index or work tree
  fs::path folder;
  bool partial = false;

  CommitHandle commit(const Id &id) const;
  /// Null for an empty id.
  TreeHandle tree(const Id &id) const;
  BlobHandle blob(const Id &id) const;
  /// Like `check`, with the remedy for an object that is missing.
  void check_read(int code, std::string_view what) const;
};

} // namespace culprit::bisect
