<?xml version="1.0" encoding="UTF-8"?>
<!-- Commits as VuFind's core does: to disk every 15 s, but visible only when the importer commits. -->
<config>
  <luceneMatchVersion>9.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>

  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>

  <query>
    <filterCache size="64"/>
  </query>

  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="df">allfields</str>
    </lst>
  </requestHandler>
</config>
