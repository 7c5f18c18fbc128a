from tests.libraries import books, library, other_model_folder, solr_library

__all__ = ["books", "library", "other_model_folder", "solr_library"]
