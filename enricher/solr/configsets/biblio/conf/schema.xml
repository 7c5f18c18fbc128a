<?xml version="1.0" encoding="UTF-8"?>
<!-- A stand-in for JuLib, for the demo, tests and benchmarks. It has those fields of VuFind's biblio core that matter
     here, stored or not as they are there, and a simpler analysis of text. -->
<schema name="VuFind-like catalogue" version="1.6">
  <fieldType name="string" class="solr.StrField" sortMissingLast="true"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <fieldType name="date" class="solr.DatePointField"/>
  <fieldType name="boolean" class="solr.BoolField"/>
  <fieldType name="random" class="solr.RandomSortField" indexed="true"/>
  <fieldType name="text" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer class="solr.StandardTokenizerFactory"/>
      <filter class="solr.LowerCaseFilterFactory"/>
    </analyzer>
  </fieldType>
  <fieldType name="folded" class="solr.TextField" positionIncrementGap="100">
    <analyzer>
      <tokenizer class="solr.StandardTokenizerFactory"/>
      <filter class="solr.ICUFoldingFilterFactory"/>
    </analyzer>
  </fieldType>

  <uniqueKey>id</uniqueKey>
  <field name="id" type="string" indexed="true" stored="true"/>
  <field name="_version_" type="long" indexed="true" stored="true"/>
  <field name="fullrecord" type="string" indexed="false" stored="true"/>
  <field name="title_full" type="text" indexed="true" stored="true"/>
  <field name="description" type="text" indexed="true" stored="true"/>
  <field name="title_alt" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="author" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="author2" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="contents" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="series" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="series2" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="publisher" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="isbn" type="text" indexed="true" stored="true" multiValued="true"/>
  <field name="topic" type="folded" indexed="true" stored="true" multiValued="true"/>
  <field name="publishDate" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="callnumber-raw" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="dewey-raw" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="format" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="language" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="collection" type="string" indexed="true" stored="true" multiValued="true"/>

  <!-- Filled by the importer, but not stored: an atomic update empties them. -->
  <field name="allfields" type="text" indexed="true" stored="false" multiValued="true"/>
  <field name="fulltext" type="text" indexed="true" stored="false"/>
  <field name="publishDateSort" type="string" indexed="true" stored="false"/>
  <field name="hierarchy_browse" type="string" indexed="true" stored="false" multiValued="true"/>

  <!-- Filled only by copying. -->
  <field name="topic_browse" type="string" indexed="true" stored="false" multiValued="true"/>
  <field name="title_fullStr" type="string" indexed="true" stored="true" multiValued="true"/>

  <!-- JuLib's own. -->
  <field name="classification" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="subject_headings_zb" type="string" indexed="true" stored="true" multiValued="true"/>
  <field name="table_of_contents" type="text" indexed="true" stored="true" multiValued="true"/>

  <dynamicField name="*_str" type="string" indexed="true" stored="true"/>
  <dynamicField name="*_str_mv" type="string" indexed="true" stored="true" multiValued="true"/>
  <dynamicField name="*_txt" type="text" indexed="true" stored="true"/>
  <dynamicField name="*_txt_mv" type="text" indexed="true" stored="true" multiValued="true"/>
  <dynamicField name="*_date" type="date" indexed="true" stored="true"/>
  <dynamicField name="*_boolean" type="boolean" indexed="true" stored="true"/>
  <dynamicField name="*_random" type="random" stored="false"/>

  <copyField source="format" dest="allfields"/>
  <copyField source="topic" dest="topic_browse"/>
  <copyField source="title_full" dest="title_fullStr"/>
</schema>
